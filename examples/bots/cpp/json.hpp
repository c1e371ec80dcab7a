// Just enough to read the referee's messages, which are well-formed and have no spaces to skip.
#pragma once

#include <cstdlib>
#include <cstring>
#include <stdexcept>
#include <string>
#include <vector>

struct Json {
    bool is_null = false;
    double number = 0;              // 1 for true
    std::string text;               // with its escapes, so that it can be sent back as it is
    std::vector<Json> items;        // of a list, or an object's values
    std::vector<std::string> keys;  // of an object

    const Json& operator[](const std::string& key) const {
        for (size_t place = 0; place < keys.size(); ++place)
            if (keys[place] == key) return items[place];
        throw std::out_of_range("no key " + key);
    }

    static Json parse(const std::string& line) {
        const char* next = line.c_str();
        return read(next);
    }

  private:
    static Json read(const char*& next) {
        Json value;
        const char* first = next;
        if (*first == '{' || *first == '[') {
            for (++next; *next != '}' && *next != ']'; next += *next == ',') {
                if (*first == '{') {
                    value.keys.push_back(read(next).text);
                    ++next;  // the colon
                }
                value.items.push_back(read(next));
            }
            ++next;
        } else if (*first == '"') {
            for (++next; *next != '"'; ++next) next += *next == '\\';
            value.text.assign(first + 1, next++);
        } else {
            next += std::strcspn(next, ",]}");
            value.is_null = *first == 'n';
            value.number = *first == 't' ? 1 : std::strtod(first, nullptr);
        }
        return value;
    }
};
