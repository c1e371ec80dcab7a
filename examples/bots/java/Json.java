// Just enough to read the referee's messages, which are well-formed and have no spaces to skip.
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;

class Json {
    boolean isNull;
    double number; // 1 for true
    String text;
    final List<Json> items = new ArrayList<>(); // of a list
    final Map<String, Json> fields = new LinkedHashMap<>(); // of an object

    Json get(String key) {
        if (!fields.containsKey(key)) throw new NoSuchElementException("no key " + key);
        return fields.get(key);
    }

    static Json parse(String line) {
        return new Parser(line).value();
    }

    static String quote(String text) {
        return '"' + text.replace("\\", "\\\\").replace("\"", "\\\"") + '"';
    }

    private static class Parser {
        private final String line;
        private int next;

        Parser(String line) {
            this.line = line;
        }

        Json value() {
            Json value = new Json();
            if (skip('[')) {
                for (; !skip(']'); skip(',')) value.items.add(value());
            } else if (skip('{')) {
                for (; !skip('}'); skip(',')) {
                    String key = value().text;
                    skip(':');
                    value.fields.put(key, value());
                }
            } else if (skip('"')) {
                StringBuilder text = new StringBuilder();
                while (!skip('"')) text.append(skip('\\') ? escaped() : line.charAt(next++));
                value.text = text.toString();
            } else {
                int first = next;
                while (",]}".indexOf(line.charAt(next)) < 0) next++;
                String word = line.substring(first, next);
                value.isNull = word.equals("null");
                if (word.equals("true")) value.number = 1;
                else if (!value.isNull && !word.equals("false")) value.number = Double.parseDouble(word);
            }
            return value;
        }

        private char escaped() {
            char letter = line.charAt(next++);
            if (letter == 'u') return (char) Integer.parseInt(line.substring(next, next += 4), 16);
            int control = "bfnrt".indexOf(letter);
            return control < 0 ? letter : "\b\f\n\r\t".charAt(control);
        }

        private boolean skip(char expected) {
            boolean isThere = line.charAt(next) == expected;
            if (isThere) next++;
            return isThere;
        }
    }
}
