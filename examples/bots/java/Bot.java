// A starter bot that needs only a JDK, 11 or later. It plays at random: make `choose` cleverer.
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.util.List;
import java.util.Random;

public class Bot {
    // Without UTF_8, Windows would garble names such as Lübeck.
    static final PrintStream output = new PrintStream(System.out, true, UTF_8);
    static BufferedReader input;
    static Random random;
    static int player;

    /** It has "legal", "position" and "events", as in message.get("position").get("round").number. */
    static String choose(Json message) throws IOException {
        List<Json> legal = message.get("legal").items;
        return legal.get(random.nextInt(legal.size())).text;
    }

    /** To look ahead: every seat's final score, if `greedy` plays on after this move in that world. */
    static List<Json> scoresAfter(String move, int world) throws IOException {
        output.println("{\"simulate\": [{\"moves\": [" + Json.quote(move) + "], \"world\": " + world
                + ", \"then\": \"greedy\"}]}");
        return Json.parse(input.readLine()).get("results").items.get(0).get("scores").items;
    }

    public static void main(String[] arguments) throws IOException {
        // In a debugger, name a transcript from `future-energy check --out`: java Bot game-0.in.jsonl
        var source = arguments.length > 0 ? new FileInputStream(arguments[0]) : System.in;
        input = new BufferedReader(new InputStreamReader(source, UTF_8));
        for (String line; (line = input.readLine()) != null; ) {
            Json message = Json.parse(line);
            String type = message.get("type").text;
            if (type.equals("start")) {
                player = (int) message.get("player").number;
                random = new Random((long) message.get("seed").number);
                output.println("{}");
            } else if (type.equals("act")) {
                output.println("{\"action\": " + Json.quote(choose(message)) + "}");
            } else if (type.equals("end")) {
                // Standard output is for answers only; standard error is the log.
                System.err.println("I scored " + (int) message.get("scores").items.get(player).number);
            }
        }
    }
}
