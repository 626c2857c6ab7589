//! A method and a path with variables, and whether a request fits them.

use std::fmt;

use percent_encoding::percent_decode_str;

use crate::base::http::Request;

/// What a path has in place of each variable, decoded and in order.
pub(crate) type Segments = Vec<(String, String)>;

#[derive(Clone, Default)]
pub(crate) struct Route {
    pub method: String,
    pub parts: Vec<Part>,
    /// Parameters that the request must have, with their values where those are fixed too.
    query: Vec<(String, String)>,
}

#[derive(Clone, PartialEq, Eq)]
pub(crate) enum Part {
    Fixed(String),
    /// `{name}`, perhaps with a `suffix` such as `:verb`. `{name+}` is greedy: it takes several segments.
    Variable {
        name: String,
        suffix: String,
        is_greedy: bool,
    },
}

impl Route {
    /// `template` is as in `/clusters/{name}/logs?format=json`.
    pub fn new(method: &str, template: &str) -> Self {
        let (path, query) = template.split_once('?').unwrap_or((template, ""));
        let part = |segment: &str| match segment.strip_prefix('{').and_then(|rest| rest.split_once('}')) {
            Some((name, suffix)) => Part::Variable {
                name: name.trim_matches('+').into(),
                suffix: suffix.into(),
                is_greedy: name.contains('+'),
            },
            None => Part::Fixed(segment.into()),
        };
        Self {
            method: method.to_uppercase(),
            parts: segments(path).map(part).collect(),
            query: form_urlencoded::parse(query.as_bytes()).into_owned().collect(),
        }
    }

    /// The segments of `path`, if the request fits with that path.
    pub fn fit(&self, request: &Request, path: &str) -> Option<Segments> {
        let has = |(name, value): &(String, String)| {
            request.param(name).is_some_and(|given| value.is_empty() || given == *value)
        };
        let segments = (self.method == request.method).then(|| self.fit_path(path))??;
        self.query.iter().all(has).then_some(segments)
    }

    pub fn fit_path(&self, path: &str) -> Option<Segments> {
        let (mut given, mut found) = (segments(path), Vec::new());
        for (at, part) in self.parts.iter().enumerate() {
            match part {
                Part::Fixed(fixed) if given.next()? == fixed => {}
                Part::Fixed(_) => return None,
                Part::Variable { name, suffix, is_greedy } => {
                    let spare = || given.clone().count().saturating_sub(self.parts.len() - at);
                    let count = 1 + if *is_greedy { spare() } else { 0 };
                    let value = given.by_ref().take(count).collect::<Vec<_>>().join("/");
                    let value = value.strip_suffix(suffix).filter(|value| !value.is_empty())?;
                    found.push((name.clone(), percent_decode_str(value).decode_utf8_lossy().into_owned()));
                }
            }
        }
        given.next().is_none().then_some(found)
    }

    /// What a path needs between `before` and `after` to fit, with a plain name for each variable.
    pub fn middle(&self, before: &str, after: &str) -> Option<String> {
        let (start, after) = (before.matches('/').count().checked_sub(1)?, after.trim_end_matches('/'));
        let middle = self.parts.get(start..self.parts.len().checked_sub(after.matches('/').count())?)?;
        let plain = |part: &Part| match part {
            Part::Fixed(fixed) => fixed.clone(),
            Part::Variable { .. } => "example".into(),
        };
        let middle = Vec::from_iter(middle.iter().map(plain)).join("/");
        // Another gap in the path is another attribute's to fill.
        let whole = format!("{before}{middle}{after}").replace("//", "/example/");
        self.fit_path(&whole).and(Some(middle)).filter(|middle| !middle.is_empty())
    }

    /// Of two routes that fit a request, the greater is meant.
    pub fn precision(&self) -> (usize, usize, usize) {
        let count = |test: fn(&Part) -> bool| self.parts.iter().filter(|part| test(part)).count();
        let fixed = count(|part| !matches!(part, Part::Variable { suffix, .. } if suffix.is_empty()));
        (fixed, count(|part| !matches!(part, Part::Variable { is_greedy: true, .. })), self.query.len())
    }
}

fn segments(path: &str) -> impl Iterator<Item = &str> + Clone {
    path.split('/').filter(|segment| !segment.is_empty())
}

/// The path alone.
impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.parts.iter().try_for_each(|part| match part {
            Part::Fixed(fixed) => write!(f, "/{fixed}"),
            Part::Variable { name, suffix, .. } => write!(f, "/{{{name}}}{suffix}"),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fit(template: &str, url: &str) -> Option<String> {
        let request = Request::new("GET", url, "");
        let segments = Route::new("get", template).fit(&request, &request.path)?;
        Some(segments.iter().map(|(name, value)| format!("{name}={value};")).collect())
    }

    #[test]
    fn a_variable_takes_one_segment_and_a_greedy_one_takes_the_rest() {
        assert_eq!(fit("/a/{b}/c", "http://h/a/x%2Fy/c/").unwrap(), "b=x/y;");
        assert_eq!(fit("/{bucket}/{key+}/acl", "http://h/b/x/y/acl").unwrap(), "bucket=b;key=x/y;");
        assert_eq!(fit("/a/{b}:stop", "http://h/a/x:stop").unwrap(), "b=x;");
        for url in ["http://h/a", "http://h/a/x/y", "http://h/b/x"] {
            assert_eq!(fit("/a/{b}", url), None, "{url}");
        }
    }

    #[test]
    fn the_middle_of_a_path_is_what_its_ends_leave_of_the_route() {
        let route = Route::new("POST", "/v1/projects/{p}/rings/{r}/keys/{k}:wrap");
        assert_eq!(route.middle("/v1/", "/keys/a:wrap").unwrap(), "projects/example/rings/example");
        assert_eq!(route.middle("/v1/projects/", "/rings//keys/a:wrap").unwrap(), "example");
        assert_eq!(route.middle("/v1/", "/locks/a:wrap"), None);
        assert_eq!(route.middle("/v1/a/b/c/d/e/f/g/h/", ""), None);
    }

    #[test]
    fn a_parameter_in_the_template_must_be_in_the_request() {
        assert!(fit("/{b}?acl&type=2", "http://h/x?acl=&type=2&other=1").is_some());
        assert!(fit("/{b}?acl&type=2", "http://h/x?acl&type=1").is_none());
        assert!(fit("/{b}?acl", "http://h/x").is_none());
    }
}
