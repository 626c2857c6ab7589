//! From a constant expression to its value.

use std::cell::Cell;

use hcl::eval::{Context, ErrorKind, Evaluate, FuncArgs, FuncDef, ParamType};
use hcl_edit::Ident;
use hcl_edit::expr::{BinaryOperator, Expression, FuncCall, ObjectKey, TraversalOperator};
use hcl_edit::template::{ForDirective, Interpolation, Template};
use hcl_edit::visit_mut::{VisitMut, visit_expr_mut, visit_for_directive_mut};
use serde_json::Value;

use super::syntax::span;

/// The function that stands in for the arithmetic operators. The evaluator's own wrap around, panic at `% 0`,
/// and take `/ 0` for null.
const ARITHMETIC: &str = "provoke_arithmetic";
/// The function that is put around each loop's collection, variable, index and interpolation, and charges for what they make.
const METER: &str = "provoke_meter";
/// About how many bytes the expressions of one file may make, beside a multiple of the file's own length.
const ALLOWANCE: usize = 4 << 20;
const FOR_A_KEY: usize = 4096;
const COST_OF_A_VALUE: usize = 8;
pub(super) const TOO_LARGE: &str = "its loops and calls make more than the limit of 4 MiB";

thread_local! {
    /// The evaluator takes only functions with no state.
    static LEFT: Cell<usize> = const { Cell::new(0) };
}

/// What the expressions in a text of this length may make.
pub(super) fn allowance(length: usize) -> usize {
    ALLOWANCE + COST_OF_A_VALUE * length
}

/// The value of an expression that refers to nothing, or why it has none.
pub(crate) fn constant(expression: &Expression) -> Result<Value, String> {
    constant_within(expression, &mut allowance(span(expression).len()))
}

/// Takes what the expression makes from `left`.
pub(super) fn constant_within(expression: &Expression, left: &mut usize) -> Result<Value, String> {
    // Literals bypass the evaluator, which reads `1.0` as `1` and parses templates a second time.
    match expression {
        Expression::String(text) => Ok(text.as_str().into()),
        Expression::Number(number) => match number.as_repr().and_then(|digits| self::number(digits)) {
            Some(value) => Ok(value),
            None => evaluate(expression, left),
        },
        Expression::Array(items) => items.iter().map(|item| constant_within(item, left)).collect(),
        Expression::Object(items) => items
            .iter()
            .map(|(name, value)| Ok((key_within(name, left)?, constant_within(value.expr(), left)?)))
            .collect(),
        Expression::HeredocTemplate(heredoc) => {
            let parts = heredoc.template.iter().map(|part| part.as_literal().map(|text| text.as_str()));
            parts
                .collect::<Option<String>>()
                .map_or_else(|| evaluate(expression, left), |text| Ok(text.into()))
        }
        _ => evaluate(expression, left),
    }
}

pub(super) fn key(key: &ObjectKey) -> Result<String, String> {
    key_within(key, &mut { FOR_A_KEY })
}

fn key_within(key: &ObjectKey, left: &mut usize) -> Result<String, String> {
    match key {
        ObjectKey::Ident(name) => Ok(name.as_str().into()),
        ObjectKey::Expression(expression) => match constant_within(expression, left)? {
            Value::String(name) => Ok(name),
            Value::Array(_) | Value::Object(_) => Err("a key must be a string".into()),
            other => Ok(other.to_string()),
        },
    }
}

fn number(digits: &str) -> Option<Value> {
    let whole = digits.parse::<i64>().map(Value::from).or_else(|_| digits.parse::<u64>().map(Value::from));
    whole.or_else(|_| digits.parse::<f64>().map(Value::from)).ok()
}

fn evaluate(expression: &Expression, left: &mut usize) -> Result<Value, String> {
    let mut expression = expression.clone();
    OwnCalls.visit_expr_mut(&mut expression);
    let mut context = Context::new();
    context.declare_func("jsonencode", FuncDef::builder().param(ParamType::Any).build(jsonencode));
    context.declare_func(METER, FuncDef::builder().params([const { ParamType::Any }; 2]).build(meter));
    context
        .declare_func(ARITHMETIC, FuncDef::builder().params([const { ParamType::Any }; 3]).build(arithmetic));
    LEFT.set(*left);
    let evaluated = hcl::Expression::from(expression).evaluate(&context);
    *left = LEFT.get();
    let value = evaluated.map_err(|error| match error.kind() {
        ErrorKind::FuncCall(function, why) if function.name.as_str() == ARITHMETIC || why == TOO_LARGE => {
            why.clone()
        }
        other => other.to_string(),
    })?;
    serde_json::to_value(value).map_err(|error| error.to_string())
}

fn charge(cost: usize) -> Result<(), String> {
    LEFT.set(LEFT.get().checked_sub(cost).ok_or(TOO_LARGE)?);
    Ok(())
}

fn size(value: &hcl::Value) -> usize {
    COST_OF_A_VALUE
        + match value {
            hcl::Value::String(text) => text.len(),
            hcl::Value::Array(items) => items.iter().map(size).sum(),
            hcl::Value::Object(fields) => fields.iter().map(|(name, it)| name.len() + size(it)).sum(),
            _ => 0,
        }
}

/// Gives its first argument back. The second is the length of the code that runs for each of its elements.
fn meter(arguments: FuncArgs) -> Result<hcl::Value, String> {
    let (value, body) = (&arguments[0], arguments[1].as_u64().unwrap_or_default() as usize);
    let turns = value.as_array().map(Vec::len).or(value.as_object().map(|it| it.len())).unwrap_or(1);
    charge(size(value).saturating_add(turns.saturating_mul(body)))?;
    Ok(value.clone())
}

fn jsonencode(arguments: FuncArgs) -> Result<hcl::Value, String> {
    let text = serde_json::to_string(&arguments[0]).map_err(|error| error.to_string())?;
    charge(text.len())?;
    Ok(text.into())
}

fn taken(expression: &mut Expression) -> Expression {
    std::mem::replace(expression, Expression::null())
}

fn put_meter_around(expression: &mut Expression, body: usize) {
    let arguments = vec![taken(expression), (body as u64).into()];
    *expression = FuncCall::new(Ident::new(METER), arguments.into()).into();
}

/// Writes [`ARITHMETIC`] and [`METER`] into an expression.
struct OwnCalls;

impl VisitMut for OwnCalls {
    fn visit_expr_mut(&mut self, node: &mut Expression) {
        use BinaryOperator::{Div, Minus, Mod, Mul, Plus};
        let body = match &*node {
            Expression::ForExpr(it) => {
                let parts =
                    it.key_expr.iter().chain([&it.value_expr]).chain(it.cond.as_ref().map(|it| &it.expr));
                parts.map(|part| part.to_string().len()).sum()
            }
            _ => 0,
        };
        visit_expr_mut(self, node);
        match node {
            Expression::Variable(_) => put_meter_around(node, 0),
            Expression::ForExpr(it) => put_meter_around(&mut it.intro.collection_expr, body),
            Expression::BinaryOp(it) if matches!(*it.operator, Plus | Minus | Mul | Div | Mod) => {
                let sign = it.operator.as_str().into();
                let arguments = vec![taken(&mut it.lhs_expr), sign, taken(&mut it.rhs_expr)];
                *node = FuncCall::new(Ident::new(ARITHMETIC), arguments.into()).into();
            }
            _ => {}
        }
    }

    /// A list that is interpolated has its strings escaped, and so doubles with each level.
    fn visit_interpolation_mut(&mut self, node: &mut Interpolation) {
        self.visit_expr_mut(&mut node.expr);
        if !matches!(node.expr, Expression::String(_) | Expression::StringTemplate(_)) {
            put_meter_around(&mut node.expr, 0);
        }
    }

    /// An index after a splat is evaluated for each element.
    fn visit_traversal_operator_mut(&mut self, node: &mut TraversalOperator) {
        if let TraversalOperator::Index(index) = node {
            let length = index.to_string().len();
            self.visit_expr_mut(index);
            put_meter_around(index, length);
        }
    }

    fn visit_for_directive_mut(&mut self, node: &mut ForDirective) {
        let body = Template::to_string(&node.for_expr.template).len();
        visit_for_directive_mut(self, node);
        put_meter_around(&mut node.for_expr.collection_expr, body);
    }
}

/// Exact where 64 bits hold the result, and in floating point otherwise.
fn arithmetic(arguments: FuncArgs) -> Result<hcl::Value, String> {
    let (left, sign, right) = (&arguments[0], arguments[1].as_str().unwrap_or_default(), &arguments[2]);
    let (a, b) = left.as_f64().zip(right.as_f64()).ok_or_else(|| format!("`{sign}` needs two numbers"))?;
    let whole = |value: &hcl::Value| value.as_i64().map(i128::from).or(value.as_u64().map(i128::from));
    let exactly = |operation: fn(i128, i128) -> Option<i128>| operation(whole(left)?, whole(right)?);
    let (exact, rounded) = match sign {
        "+" => (exactly(i128::checked_add), a + b),
        "-" => (exactly(i128::checked_sub), a - b),
        "*" => (exactly(i128::checked_mul), a * b),
        "%" => (exactly(i128::checked_rem), a % b),
        _ => (None, a / b),
    };
    let exact =
        exact.and_then(|n| i64::try_from(n).map(Into::into).or(u64::try_from(n).map(Into::into)).ok());
    let number = exact.or_else(|| hcl::Number::from_f64(rounded));
    number.map(Into::into).ok_or_else(|| format!("{left} {sign} {right} has no finite value"))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn value(text: &str) -> Result<Value, String> {
        constant(&text.parse().unwrap())
    }

    #[test]
    fn arithmetic_gives_the_right_number_wherever_it_stands() {
        for (text, right) in [
            ("2 + 3 * 4 - 10 / 4", json!(11.5)),
            ("(2 + 3) * -4 % 7", json!(-6)),
            ("10 - 3 - 2", json!(5)),
            ("18446744073709551615 - 1", json!(u64::MAX - 1)),
            ("9223372036854775807 - 9223372036854775808", json!(-1)),
            ("-9223372036854775808 % -1", json!(0)),
            ("4294967296 * 4294967296", json!(2f64.powi(64))),
            ("1 + 1 == 2 ? [for n in [1, 2] : n * 2] : [1 % 0]", json!([2, 4])),
            (r#""a ${7 % 4} %{ if 1 + 1 > 1 }${"b${2 * 2}"}%{ endif }""#, json!("a 3 b4")),
            ("<<-END\n  ${7 % 4}\n  END", json!("3\n")),
        ] {
            assert_eq!(value(text), Ok(right), "{text}");
        }
    }

    fn nested(times: usize, innermost: &str, wrap: impl Fn(&str) -> String) -> String {
        (0..times).fold(innermost.into(), |inner, _| wrap(&inner))
    }

    #[test]
    fn a_short_expression_that_would_make_gigabytes_is_refused() {
        let ten = "[0, 1, 2, 3, 4, 5, 6, 7, 8, 9]";
        for text in [
            nested(9, "1", |inner| format!("[for a in {ten} : {inner}]")),
            nested(9, "[]", |inner| format!("[for a in {ten} : 1 if {inner} == 0]")),
            nested(9, "[1]", |inner| format!("[for a in {inner} : [a, a, a, a, a, a, a, a, a, a]]")),
            nested(7, "0", |inner| format!("([{}][*][{inner}])[0]", "[0],".repeat(20))),
            nested(14, &format!("\"{}\"", r"\\".repeat(1000)), |inner| format!("\"x${{[{inner}]}}\"")),
            nested(30, "\"x\"", |inner| format!("jsonencode({inner})")),
            format!("\"{}\"", nested(9, "x", |inner| format!("%{{ for a in {ten} }}{inner}%{{ endfor }}"))),
        ] {
            let outcome =
                std::thread::Builder::new().stack_size(64 << 20).spawn(move || (value(&text), text));
            let (outcome, text) = outcome.unwrap().join().unwrap();
            assert_eq!(outcome, Err(TOO_LARGE.into()), "{text}");
        }
    }

    #[test]
    fn loops_of_an_ordinary_size_give_their_values() {
        for (text, right) in [
            ("{ for k, v in { a = { n = 1 } } : k => v.n if v != null }", json!({"a": 1})),
            (r#""%{ for a in [1, 2] }${a}-%{ endfor }""#, json!("1-2-")),
            (r#"[for a in ["x"] : { (a) = "${a}", a = [a][0] }]"#, json!([{"x": "x", "a": "x"}])),
        ] {
            assert_eq!(value(text), Ok(right), "{text}");
        }
        let cube = nested(3, "a", |inner| format!("[for a in {:?} : {inner}]", Vec::from_iter(0..30)));
        assert_eq!(value(&cube).unwrap()[29][29][29], 29);
    }

    #[test]
    fn arithmetic_with_no_result_is_refused() {
        for (text, why) in [
            ("1 % 0", "1 % 0 has no finite value"),
            ("{ a = 1 / 0 }", "1 / 0 has no finite value"),
            (r#""${0 / 0} nodes""#, "0 / 0 has no finite value"),
            ("<<END\n${1.5 % 0}\nEND", "1.5 % 0 has no finite value"),
            ("1 + null", "`+` needs two numbers"),
        ] {
            assert_eq!(value(text), Err(why.into()), "{text}");
        }
    }
}
