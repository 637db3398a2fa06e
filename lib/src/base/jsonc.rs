//! JSON with comments and trailing commas, changed only where its value changes.

use anyhow::{Context, Result};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::{Map, Value};

pub type Object = Map<String, Value>;

/// The parser's default is JSON5, which no host reads.
const COMMENTS_AND_COMMAS: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

#[derive(Clone, Copy, PartialEq)]
pub enum Flavour {
    Strict,
    Comments,
    CommentsAndCommas,
}

impl Flavour {
    pub fn reads(self, text: &str) -> bool {
        let options = ParseOptions { allow_trailing_commas: self == Self::CommentsAndCommas, ..COMMENTS_AND_COMMAS };
        match self {
            Self::Strict => serde_json::from_str::<Value>(text).is_ok(),
            _ => jsonc_parser::parse_to_serde_value::<Option<Value>>(text, &options).is_ok(),
        }
    }
}

pub fn parse(text: &str) -> Result<Object> {
    match jsonc_parser::parse_to_serde_value(text, &COMMENTS_AND_COMMAS)? {
        None => Ok(Object::new()),
        Some(Value::Object(object)) => Ok(object),
        Some(_) => anyhow::bail!("it is not an object"),
    }
}

/// `text`, changed so that it reads as `new`.
pub fn patch(text: &str, new: &Object) -> Result<String> {
    let root = CstRootNode::parse(text, &COMMENTS_AND_COMMAS)?;
    patch_object(&root.object_value_or_create().context("it is not an object")?, &parse(text)?, new);
    Ok(root.to_string())
}

fn patch_object(object: &CstObject, old: &Object, new: &Object) {
    let named = |name: &String| {
        let mut properties = object.properties();
        properties.retain(|it| it.decoded_name().as_ref() == Some(name));
        properties
    };
    for (name, value) in new.iter().filter(|(name, value)| old.get(*name) != Some(value)) {
        // Of two with one name, the last counts.
        match named(name).pop().zip(old.get(name)) {
            Some((property, was)) if property.value().is_some_and(|node| patch_within(&node, was, value)) => {}
            Some((property, _)) => property.set_value(input(value)),
            None => drop(object.append(name, input(value))),
        }
    }
    for (name, was) in old.iter().filter(|(name, _)| !new.contains_key(*name)) {
        for property in named(name) {
            // A section that we share stays for the sake of its comments. An entry of ours is invalid once empty.
            let kept = property.value().filter(|node| !name.contains("tellonce") && has_comment(node));
            let empty = if was.is_array() { Value::Array(Vec::new()) } else { Object::new().into() };
            if !kept.is_some_and(|node| patch_within(&node, was, &empty)) {
                property.remove();
            }
        }
    }
}

fn patch_array(array: &CstArray, old: &[Value], new: &[Value]) {
    let spelt = |values: &[Value]| values.iter().map(Value::to_string).collect::<Vec<_>>();
    let elements = array.elements();
    for change in similar::capture_diff_slices(similar::Algorithm::Myers, &spelt(old), &spelt(new)) {
        let (_, mut leaving, coming) = change.as_tag_tuple();
        for at in coming {
            let replaced = leaving.next();
            if !replaced.is_some_and(|was| old[was] == new[at] || patch_within(&elements[was], &old[was], &new[at])) {
                array.insert(at, input(&new[at]));
                replaced.inspect(|was| elements[*was].clone().remove());
            }
        }
        leaving.for_each(|was| elements[was].clone().remove());
    }
}

/// False if the node has to be replaced.
fn patch_within(node: &CstNode, old: &Value, new: &Value) -> bool {
    match (old, new) {
        (Value::Object(old), Value::Object(new)) => node.as_object().map(|it| patch_object(&it, old, new)).is_some(),
        (Value::Array(old), Value::Array(new)) => node.as_array().map(|it| patch_array(&it, old, new)).is_some(),
        _ => false,
    }
}

fn has_comment(node: &CstNode) -> bool {
    node.is_comment() || node.children().iter().any(has_comment)
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => text.as_str().into(),
        Value::Array(values) => CstInputValue::Array(values.iter().map(input).collect()),
        Value::Object(object) => {
            CstInputValue::Object(object.iter().map(|(key, it)| (key.clone(), input(it))).collect())
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn any_value_can_be_patched_into_any_other() {
        fn random(dice: &mut fastrand::Rng, depth: u8) -> Value {
            match dice.u8(..if depth == 0 { 2 } else { 6 }) {
                0 => dice.u8(..3).into(),
                1 => "a \"//\" \\".into(),
                2 | 3 => (0..dice.u8(..5)).map(|_| random(dice, depth - 1)).collect(),
                _ => (0..dice.u8(..4)).map(|_| (dice.char('a'..='c'), random(dice, depth - 1))).collect(),
            }
        }
        let mut dice = fastrand::Rng::with_seed(1);
        for _ in 0..1000 {
            let [old, new] = [(); 2].map(|()| json!({"root": random(&mut dice, 3)}));
            for text in [old.to_string(), format!("{old:#}")] {
                let patched = patch(&text, new.as_object().unwrap()).unwrap();
                assert_eq!(serde_json::from_str::<Value>(&patched).ok().as_ref(), Some(&new), "{text}\n{patched}");
            }
        }
    }

    #[test]
    fn the_last_of_two_keys_is_the_one_that_changes() {
        let patched = patch(r#"{"a": 1, "b": 1, "a": 2, "b": 2}"#, json!({"a": 3}).as_object().unwrap()).unwrap();
        assert_eq!(patched.replace(' ', ""), r#"{"a":1,"a":3}"#);
    }
}
