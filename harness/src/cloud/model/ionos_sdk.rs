//! Loads an IONOS service from its Python package. The package is generated from a description that IONOS does not
//! ship, so this reads the generated source. The Cloud API's models have tables of types. The others' have annotations.

use std::sync::LazyLock;

use regex::Regex;

use super::route::Route;
use super::{Dialect, Field, Operation, Service, Shape, ShapeId, Shapes, TimeFormat, capitalised};

macro_rules! regex {
    ($pattern:literal) => {{
        static REGEX: LazyLock<Regex> = LazyLock::new(|| Regex::new($pattern).expect("valid"));
        &*REGEX
    }};
}

fn first<'a>(regex: &Regex, text: &'a str) -> Option<&'a str> {
    Some(regex.captures(text)?.get(1)?.as_str())
}

fn quoted(text: &str) -> Vec<String> {
    regex!(r#"["']([^"']*)["']"#).captures_iter(text).map(|found| found[1].to_string()).collect()
}

/// The part of `source` from `start` to the next method.
fn method<'a>(source: &'a str, start: &str) -> &'a str {
    let body = source.split_once(start).map_or("", |(_, rest)| rest);
    body.split("\n    @").next().unwrap_or(body)
}

/// `declared` is a Python type. `values` are those that its strings may have.
fn shape(declared: &str, values: &[String], shapes: &mut Shapes) -> ShapeId {
    let (head, inner) = declared.split_once(['[', '(']).unwrap_or((declared, ""));
    let shape = match head.trim().split([']', ')', ',']).next().unwrap_or_default() {
        "Optional" | "Annotated" | "Union" => return shape(inner, values, shapes),
        "list" | "List" => Shape::list(shape(inner, values, shapes)),
        "dict" | "Dict" => Shape::map(shape(inner.split_once(',').map_or("", |it| it.1), &[], shapes)),
        "str" | "StrictStr" | "SecretStr" | "UUID" => Shape::choice(values.into()),
        "int" | "StrictInt" => Shape::Integer,
        "float" | "StrictFloat" => Shape::Number,
        "bool" | "StrictBool" => Shape::Bool,
        "datetime" => Shape::Timestamp(Some(TimeFormat::Rfc3339)),
        name => return shapes.named(name),
    };
    shapes.unnamed(shape)
}

fn tabled_fields(source: &str, shapes: &mut Shapes) -> Vec<Field> {
    let table =
        |name| quoted(source.split_once(name).and_then(|(_, rest)| rest.split('}').next()).unwrap_or(""));
    let (types, names) = (table("openapi_types = {"), table("attribute_map = {"));
    let field = |(declared, named): (&[String], &[String])| {
        let setter = method(source, &format!("@{}.setter", declared[0]));
        let values = quoted(first(regex!(r"allowed_values = \[(.*?)\]"), setter).unwrap_or(""));
        let field = Field::new(&named[1], shape(&declared[1], &values, shapes));
        Field { required: setter.contains("must not be `None`"), ..field }
    };
    types.chunks_exact(2).zip(names.chunks_exact(2)).map(field).collect()
}

fn annotated_fields(source: &str, shapes: &mut Shapes) -> Vec<Field> {
    let declarations = source.split("    __properties").next().unwrap_or(source);
    let declarations = declarations.rsplit("# noqa: E501").next().unwrap_or(declarations);
    let read_only =
        quoted(first(regex!(r"(?s)excluded_fields: Set\[str\] = set\(\[(.*?)\]"), source).unwrap_or(""));
    let field = |found: regex::Captures| {
        let (attribute, declared) = (&found[1], &found[2]);
        let validator = method(source, &format!("def {attribute}_validate_enum"));
        let values = quoted(first(regex!(r"not in set\(\[(.*?)\]"), validator).unwrap_or(""));
        let name = first(regex!(r#"alias="(\w+)""#), declared).unwrap_or(attribute);
        let kind = declared.split(" = ").next().unwrap_or(declared);
        Field {
            required: !kind.starts_with("Optional"),
            is_read_only: read_only.iter().any(|it| it == attribute),
            ..Field::new(name, shape(kind, &values, shapes))
        }
    };
    regex!(r"(?m)^    (\w+): (.+)$").captures_iter(declarations).map(field).collect()
}

fn define_model(source: &str, shapes: &mut Shapes) {
    let Some(class) = regex!(r"(?m)^class (\w+)\((.*)\):").captures(source) else { return };
    let shape = if class[2].contains("Enum") || source.contains("allowable_values = ") {
        let constants = regex!(r#"(?m)^    [A-Z0-9_]+ = ["'](.*)["']"#).captures_iter(source);
        Shape::choice(constants.map(|found| found[1].to_string()).collect())
    } else if source.contains("openapi_types = {") {
        Shape::Object(tabled_fields(source, shapes))
    } else if source.contains("    __properties") {
        Shape::Object(annotated_fields(source, shapes))
    } else {
        Shape::Any
    };
    shapes.define(&class[1], shape);
}

/// `source` is that of all the methods that carry out one operation.
fn operation(name: String, root: &str, source: &str, shapes: &mut Shapes) -> Option<Operation> {
    let call = regex!(r"call_api\(\s*'(?<path>/\S*)', '(?<method>\w+)'").captures(source);
    let call =
        call.or_else(|| regex!(r"method='(?<method>\w+)',\s*resource_path='(?<path>\S+)'").captures(source))?;
    let body = first(regex!(r"body_params = (?:local_var_params\[')?([a-z]\w+)"), source);
    let request = body.and_then(|body| source.split_once(&format!(":type {body}: "))?.1.lines().next());
    let reply = first(regex!(r#"(?:response_type = |'2\w\w': )["']([\w\[\]]+)["']"#), source);
    Some(Operation {
        name,
        route: Route::new(&call["method"], &format!("{root}{}", &call["path"])),
        request: request.map(|declared| shape(declared, &[], shapes)),
        reply: reply.map(|declared| shape(declared, &[], shapes)),
        status: first(regex!(r"'(2\d\d)': "), source).and_then(|status| status.parse().ok()),
        ..Operation::default()
    })
}

/// `models` and `apis` are the sources in the package's folders of those names. `root` starts every path.
pub(in crate::cloud) fn load(name: &str, root: &str, models: &[String], apis: &[String]) -> Service {
    let (mut shapes, mut operations) = (Shapes::new(), Vec::new());
    models.iter().for_each(|source| define_model(source, &mut shapes));
    for source in apis {
        let starts: Vec<_> = regex!(r"def (\w+)_with_http_info\(").captures_iter(source).collect();
        for (at, start) in starts.iter().enumerate() {
            let end = starts.get(at + 1).map_or(source.len(), |next| next.get_match().start());
            let (own_name, source) = (capitalised(&start[1]), &source[start.get_match().start()..end]);
            operations.extend(operation(format!("{name}.{own_name}"), root, source, &mut shapes));
        }
    }
    shapes.into_service(name, Dialect::Rest, operations)
}
