// A starter bot that needs only a C++ compiler. It plays at random: make `choose` cleverer.
#include <iostream>
#include <random>

#include "json.hpp"

// It has "legal", "position" and "events", as in message["position"]["round"].number.
const Json& choose(const Json& message, std::mt19937& rng) {
    const auto& legal = message["legal"].items;
    return legal[rng() % legal.size()];
}

int main() {
    std::ios::sync_with_stdio(false);
    std::mt19937 rng;
    int player = 0;
    for (std::string line; std::getline(std::cin, line);) {
        const Json message = Json::parse(line);
        const std::string& type = message["type"].text;
        if (type == "start") {
            player = message["player"].number;
            rng.seed(message["seed"].number);
            std::cout << "{}" << std::endl;
        } else if (type == "act") {
            std::cout << "{\"action\": \"" << choose(message, rng).text << "\"}" << std::endl;
        } else if (type == "end") {
            // Standard output is for answers only; standard error is the log.
            std::cerr << "I scored " << message["scores"].items[player].number << "\n";
        }
    }
}
