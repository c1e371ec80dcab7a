//! Just enough to read the referee's messages, which are well-formed and have no spaces to skip.

use std::collections::BTreeMap;
use std::iter::{from_fn, Peekable};
use std::str::Chars;

#[derive(Clone, Debug, PartialEq)]
pub enum Json {
    Null,
    Bool(bool),
    Number(f64),
    Text(String),
    List(Vec<Json>),
    Object(BTreeMap<String, Json>),
}

impl Json {
    pub fn parse(line: &str) -> Json {
        read(&mut line.chars().peekable())
    }

    #[track_caller]
    pub fn number(&self) -> f64 {
        match self {
            Json::Number(number) => *number,
            other => panic!("not a number: {other:?}"),
        }
    }

    #[track_caller]
    pub fn text(&self) -> &str {
        match self {
            Json::Text(text) => text,
            other => panic!("not a text: {other:?}"),
        }
    }

    #[track_caller]
    pub fn items(&self) -> &[Json] {
        match self {
            Json::List(items) => items,
            other => panic!("not a list: {other:?}"),
        }
    }
}

impl std::ops::Index<&str> for Json {
    type Output = Json;

    #[track_caller]
    fn index(&self, key: &str) -> &Json {
        match self {
            Json::Object(fields) if fields.contains_key(key) => &fields[key],
            _ => panic!("no key {key}"),
        }
    }
}

pub fn quote(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}

fn skip(rest: &mut Peekable<Chars>, expected: char) -> bool {
    rest.next_if_eq(&expected).is_some()
}

fn read(rest: &mut Peekable<Chars>) -> Json {
    if skip(rest, '[') {
        let mut items = Vec::new();
        while !skip(rest, ']') {
            items.push(read(rest));
            skip(rest, ',');
        }
        Json::List(items)
    } else if skip(rest, '{') {
        let mut fields = BTreeMap::new();
        while !skip(rest, '}') {
            let key = read(rest).text().to_string();
            skip(rest, ':');
            fields.insert(key, read(rest));
            skip(rest, ',');
        }
        Json::Object(fields)
    } else if skip(rest, '"') {
        Json::Text(from_fn(|| letter(rest)).collect())
    } else {
        let word: String = from_fn(|| rest.next_if(|c| !",]}".contains(*c))).collect();
        match word.as_str() {
            "null" => Json::Null,
            "true" | "false" => Json::Bool(word == "true"),
            _ => Json::Number(word.parse().expect("a number")),
        }
    }
}

/// The next letter of a text, or None at its closing quote.
fn letter(rest: &mut Peekable<Chars>) -> Option<char> {
    match rest.next()? {
        '"' => None,
        '\\' => match rest.next()? {
            'b' => Some('\x08'),
            'f' => Some('\x0c'),
            'n' => Some('\n'),
            'r' => Some('\r'),
            't' => Some('\t'),
            'u' => char::from_u32(u32::from_str_radix(&rest.take(4).collect::<String>(), 16).ok()?),
            other => Some(other),
        },
        other => Some(other),
    }
}
