//! A starter bot that needs only rustc. It plays at random: make `choose` cleverer.
#![allow(dead_code)] // some of this is for you to use

mod json;

use json::{quote, Json};
use std::io::{stdin, BufRead, BufReader};

struct Bot {
    input: Box<dyn BufRead>,
    player: usize,
    stream: u64,
}

impl Bot {
    /// It has "legal", "position" and "events", as in `message["position"]["round"].number()`.
    fn choose(&mut self, message: &Json) -> String {
        let legal = message["legal"].items();
        legal[self.random_below(legal.len())].text().to_string()
    }

    /// To look ahead: every seat's final score, if `greedy` plays on after this move in that world.
    fn scores_after(&mut self, action: &str, world: u32) -> Vec<f64> {
        let action = quote(action);
        println!(r#"{{"simulate": [{{"moves": [{action}], "world": {world}, "then": "greedy"}}]}}"#);
        let answer = self.receive().expect("an answer");
        answer["results"].items()[0]["scores"].items().iter().map(Json::number).collect()
    }

    fn random_below(&mut self, limit: usize) -> usize {
        self.stream = self.stream * 48271 % 2147483647;
        self.stream as usize % limit
    }

    fn receive(&mut self) -> Option<Json> {
        let mut line = String::new();
        let length = self.input.read_line(&mut line).expect("a line in UTF-8");
        (length > 0).then(|| Json::parse(&line))
    }
}

fn main() {
    // In a debugger, name a transcript from `future-energy check --out`: ./bot game-0.in.jsonl
    let input: Box<dyn BufRead> = match std::env::args().nth(1) {
        Some(path) => Box::new(BufReader::new(std::fs::File::open(path).expect("a transcript"))),
        None => Box::new(BufReader::new(stdin())),
    };
    let mut bot = Bot { input, player: 0, stream: 1 };
    while let Some(message) = bot.receive() {
        match message["type"].text() {
            "start" => {
                bot.player = message["player"].number() as usize;
                bot.stream = message["seed"].number() as u64 % 2147483646 + 1;
                println!("{{}}");
            }
            "act" => {
                let action = bot.choose(&message);
                println!(r#"{{"action": {}}}"#, quote(&action));
            }
            // Standard output is for answers only; standard error is the log.
            "end" => eprintln!("I scored {}", message["scores"].items()[bot.player].number()),
            _ => {}
        }
    }
}
