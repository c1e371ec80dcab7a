// A starter bot that needs only a C++ compiler. It plays at random: make `choose` cleverer.
#include <fstream>
#include <iostream>
#include <random>

#include "json.hpp"

// It has "legal", "position" and "events", as in message["position"]["round"].number.
const Json& choose(const Json& message, std::mt19937& rng) {
    const auto& legal = message["legal"].items;
    return legal[rng() % legal.size()];
}

int main(int count, char** arguments) {
    // In a debugger, name a transcript from `future-energy check --out`: ./bot game-0.in.jsonl
    std::ifstream transcript;
    if (count > 1) transcript.open(arguments[1]);
    std::istream& input = count > 1 ? transcript : std::cin;
    std::ios::sync_with_stdio(false);
    std::mt19937 rng;
    int player = 0;
    for (std::string line; std::getline(input, line);) {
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
