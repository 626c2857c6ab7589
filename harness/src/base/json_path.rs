//! JSONPaths whose work is in proportion to the document.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json_path::JsonPath;

use super::error::{Error, Result};

/// The parser is recursive, and backtracks at each level.
const LONGEST: usize = 4096;
const DEEPEST: usize = 6;
/// How many times over a path may select one value. `[*,*]` selects each twice, and a further `..` is taken to
/// select each [`FOR_A_DESCENT`] times, or twice if a name follows it.
const MOST_TIMES_OVER: usize = 64;
const FOR_A_DESCENT: usize = 8;

/// The path with nothing in its quotes, and without the names and indexes that stand in a list for the first time.
fn skeleton(path: &str) -> String {
    static LITERAL: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")(\s*,)?|\s"#).expect("valid"));
    static INDEX: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\[-?\d+(?:,-?\d+)+\]").expect("valid"));
    let mut seen = HashSet::new();
    let unquoted = LITERAL.replace_all(path, |found: &Captures| match (found.get(1), found.get(2)) {
        (Some(name), Some(_)) if !seen.insert(name.as_str().to_string()) => "'',",
        (Some(name), None) if seen.contains(name.as_str()) => "'',''",
        (Some(_), None) => "''",
        _ => "",
    });
    let repeats = |found: &Captures| {
        let indexes = Vec::from_iter(found[0].trim_matches(['[', ']']).split(','));
        format!("[0{}]", ",0".repeat(indexes.len() - HashSet::<&&str>::from_iter(&indexes).len()))
    };
    INDEX.replace_all(&unquoted, repeats).into()
}

fn times_over(skeleton: &str) -> usize {
    let descents =
        skeleton.split("..").skip(2).map(|rest| if rest.starts_with(['*', '[']) { FOR_A_DESCENT } else { 2 });
    let (mut times, mut open) = (descents.fold(1, usize::saturating_mul), Vec::new());
    for character in skeleton.chars() {
        match (character, open.last_mut()) {
            ('[', _) => open.push(1),
            (',', Some(selectors)) => *selectors += 1,
            (']', _) => times = times.saturating_mul(open.pop().unwrap_or(1)),
            _ => {}
        }
    }
    times
}

/// Which limit the path is beyond, if any.
fn excess(path: &str) -> Option<String> {
    /// A `$` within a filter, and then a segment that can select several values.
    static SEARCH_FROM_THE_TOP: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\?.*\$(?:\.[^.\[\]()*=!<>&|,]+|\[[^\]*?:,]*\])*(?:\.\.|\.\*|\[[^\]]*[*?:,])")
            .expect("valid")
    });
    if path.len() <= LONGEST && !path.contains([',', '?', '(']) && !path.contains("..") {
        return None;
    }
    let mut depth = 0_usize;
    let skeleton = skeleton(path);
    let is_too_deep = skeleton.chars().any(|it| {
        depth = (depth + usize::from("[(".contains(it))).saturating_sub(usize::from("])".contains(it)));
        depth > DEEPEST
    });
    if is_too_deep || path.len() > LONGEST {
        return Some(format!("a JSONPath may have {LONGEST} bytes and {DEEPEST} levels of brackets"));
    }
    if times_over(&skeleton) > MOST_TIMES_OVER {
        return Some(format!("a JSONPath may select a value {MOST_TIMES_OVER} times over at most"));
    }
    // One such search for each element of one list is little work.
    let is_repeated = skeleton.contains("..") || skeleton.matches('?').count() > 1;
    (is_repeated && SEARCH_FROM_THE_TOP.is_match(&skeleton))
        .then(|| "beside `..` or a second filter, a filter's path from `$` must name one value".into())
}

pub(crate) fn parse(path: &str) -> Result<JsonPath> {
    if let Some(limit) = excess(path) {
        return Err(Error::input(limit).remedy("use a simpler path"));
    }
    JsonPath::parse(path).map_err(|why| {
        Error::input(format!("`{path}` is not a JSONPath: {why}")).remedy(
            match JsonPath::parse(&format!("$.{path}")) {
                Ok(_) => format!("did you mean `$.{path}`?"),
                Err(_) => "write it like $.cluster.status, $.items[*].id or $.labels['a-b']".into(),
            },
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_whose_work_multiplies_is_refused() {
        for path in [
            "$[*,*,*,*,*][*,*,*,*,*][*,*,*,*,*]",
            "$['a','a','a','a','a','a']['a', 'a', 'a', 'a', 'a']['a','a','a','a','a']",
            "$[0,0,0,0,0][0, 0, 0, 0, 0][0,0,0,0,0]",
            "$..*..*..*..*",
            "$..[?@..[?@..[?@..a]]]",
        ] {
            assert!(parse(path).unwrap_err().to_string().contains("64 times over"), "{path}");
        }
        let hidden = format!("${}{}", "[?@[')']".repeat(40), "]".repeat(40));
        assert!(parse(&hidden).unwrap_err().to_string().contains("levels of brackets"));
        for path in ["$.a[?$..b]", "$..[?count($.b['c'][*]) > 1]", "$..a[?$ .b .*]", "$[?$[?@.a]]"] {
            assert!(parse(path).unwrap_err().to_string().contains("must name one value"), "{path}");
        }
    }

    #[test]
    fn a_path_that_selects_each_value_once_is_taken() {
        let many = format!(
            "$.a{:?}{:?}",
            Vec::from_iter(0..100),
            Vec::from_iter((0..100).map(|it| format!("n{it}")))
        );
        for path in [
            &many,
            "$..a..b..c..d",
            "$.a[?count($.b[*]) > 1]",
            "$['a[[[[[[', 'b']",
            "$.a[?@.b == $.c[0].d][*].e",
            "$.a[?match(@.b, '$..*,,,,,,')]..c",
            "$['$'][*]['..', '...', '....']",
        ] {
            assert!(parse(path).is_ok(), "{path}");
        }
    }
}
