//! From a constant expression to its value.

use hcl::eval::{Context, ErrorKind, Evaluate, FuncArgs, FuncDef, ParamType};
use hcl_edit::Ident;
use hcl_edit::expr::{BinaryOperator, Expression, FuncCall, ObjectKey};
use hcl_edit::visit_mut::{VisitMut, visit_expr_mut};
use serde_json::Value;

/// The function that stands in for the arithmetic operators. The evaluator's own wrap around, panic at `% 0`,
/// and take `/ 0` for null.
const ARITHMETIC: &str = "provoke_arithmetic";

/// The value of an expression that refers to nothing, or why it has none.
pub(crate) fn constant(expression: &Expression) -> Result<Value, String> {
    // Literals bypass the evaluator, which reads `1.0` as `1` and parses templates a second time.
    match expression {
        Expression::String(text) => Ok(text.as_str().into()),
        Expression::Number(number) => match number.as_repr().and_then(|digits| self::number(digits)) {
            Some(value) => Ok(value),
            None => evaluate(expression),
        },
        Expression::Array(items) => items.iter().map(constant).collect(),
        Expression::Object(items) => {
            items.iter().map(|(name, value)| Ok((key(name)?, constant(value.expr())?))).collect()
        }
        Expression::HeredocTemplate(heredoc) => {
            let parts = heredoc.template.iter().map(|part| part.as_literal().map(|text| text.as_str()));
            parts.collect::<Option<String>>().map_or_else(|| evaluate(expression), |text| Ok(text.into()))
        }
        _ => evaluate(expression),
    }
}

pub(super) fn key(key: &ObjectKey) -> Result<String, String> {
    match key {
        ObjectKey::Ident(name) => Ok(name.as_str().into()),
        ObjectKey::Expression(expression) => match constant(expression)? {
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

fn evaluate(expression: &Expression) -> Result<Value, String> {
    let mut expression = expression.clone();
    ArithmeticAsCalls.visit_expr_mut(&mut expression);
    let mut context = Context::new();
    context.declare_func("jsonencode", FuncDef::builder().param(ParamType::Any).build(jsonencode));
    context
        .declare_func(ARITHMETIC, FuncDef::builder().params([const { ParamType::Any }; 3]).build(arithmetic));
    let value = hcl::Expression::from(expression).evaluate(&context).map_err(|error| match error.kind() {
        ErrorKind::FuncCall(function, why) if function.name.as_str() == ARITHMETIC => why.clone(),
        other => other.to_string(),
    })?;
    serde_json::to_value(value).map_err(|error| error.to_string())
}

fn jsonencode(arguments: FuncArgs) -> Result<hcl::Value, String> {
    serde_json::to_string(&arguments[0]).map(Into::into).map_err(|error| error.to_string())
}

struct ArithmeticAsCalls;

impl VisitMut for ArithmeticAsCalls {
    fn visit_expr_mut(&mut self, node: &mut Expression) {
        use BinaryOperator::{Div, Minus, Mod, Mul, Plus};
        visit_expr_mut(self, node);
        if let Expression::BinaryOp(operation) = node
            && matches!(*operation.operator, Plus | Minus | Mul | Div | Mod)
        {
            let take = |side: &mut Expression| std::mem::replace(side, Expression::null());
            let sign = operation.operator.as_str().into();
            let arguments = vec![take(&mut operation.lhs_expr), sign, take(&mut operation.rhs_expr)];
            *node = FuncCall::new(Ident::new(ARITHMETIC), arguments.into()).into();
        }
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
