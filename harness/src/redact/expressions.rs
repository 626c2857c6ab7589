//! What a secret value is made of, whatever expression gives it.

use std::collections::BTreeSet;

use hcl_edit::Spanned;
use hcl_edit::expr::{
    Conditional, Expression, ForCond, FuncCall, Object, ObjectKey, Traversal, TraversalOperator,
};
use hcl_edit::template::IfTemplateExpr;
use hcl_edit::visit::{Visit, visit_expr, visit_func_call, visit_object};

use super::names::{is_secret_name, names_another_object};

/// The functions whose first argument is the path of a file that they read.
const READERS: [&str; 3] = ["file", "filebase64", "templatefile"];
const JOINERS: [&str; 3] = ["format", "join", "templatefile"];
/// The functions whose first argument, or whose second, only says how the other is taken apart or put together.
const PATTERN_FIRST: [&str; 4] = ["join", "regex", "regexall", "split"];
const PATTERN_SECOND: [&str; 6] =
    ["lookup", "replace", "textdecodebase64", "trim", "trimprefix", "trimsuffix"];

/// What flows into an expression's value. A condition, an index or a key only chooses, and is no part of it.
#[derive(Default)]
pub(super) struct Makings {
    pub texts: Vec<String>,
    /// The names of variables, locals and outputs.
    pub variables: Vec<String>,
    /// Those that are only a part of a larger text or document, as a region is of a kubeconfig.
    pub ingredients: Vec<String>,
    is_within: bool,
    /// The expressions for the paths of files.
    pub paths: Vec<Expression>,
}

impl Makings {
    pub fn of(expression: &Expression) -> Self {
        let mut makings = Self::default();
        makings.visit_expr(expression);
        makings
    }

    fn follow(&mut self, name: &str) {
        if self.is_within { &mut self.ingredients } else { &mut self.variables }.push(name.into());
    }
}

impl Visit for Makings {
    fn visit_expr(&mut self, expression: &Expression) {
        match expression {
            Expression::String(text) => self.texts.push(text.as_str().into()),
            Expression::Number(number) if number.as_u64().is_some_and(|it| it > 99_999) => {
                self.texts.push(number.value().to_string());
            }
            _ => {
                let is_whole = match expression {
                    Expression::StringTemplate(parts) => parts.len() == 1,
                    Expression::FuncCall(call) => !JOINERS.contains(&call.name.name.as_str()),
                    Expression::HeredocTemplate(_) | Expression::Object(_) | Expression::ForExpr(_) => false,
                    _ => true,
                };
                let outer = self.is_within;
                self.is_within |= !is_whole;
                visit_expr(self, expression);
                self.is_within = outer;
            }
        }
    }

    fn visit_literal(&mut self, text: &Spanned<String>) {
        // Between interpolations stands the frame of a URL or of a document too, whose plain words must stay.
        let is_affix = text.trim_matches(['-', '_', '.', ' ']).len() < text.len().min(10)
            && text.chars().all(|it| it.is_ascii_lowercase() || "-_. ".contains(it));
        if text.contains('\n') || !(is_affix || text.contains([':', '/', '"'])) {
            self.texts.push(text.as_str().into());
        }
        let words = text.split(|it: char| !it.is_alphanumeric() && !"_-+".contains(it));
        let is_odd = |word: &&str| word.len() > 7 && word.contains(|it: char| it.is_ascii_digit());
        self.texts.extend(words.filter(is_odd).map(String::from));
    }

    fn visit_conditional(&mut self, conditional: &Conditional) {
        self.visit_expr(&conditional.true_expr);
        self.visit_expr(&conditional.false_expr);
    }

    fn visit_if_template_expr(&mut self, branch: &IfTemplateExpr) {
        self.visit_template(&branch.template);
    }

    fn visit_for_cond(&mut self, _: &ForCond) {}

    fn visit_object(&mut self, object: &Object) {
        for (_, value) in object.iter().filter(|(key, _)| !names_another_object(name_of(key))) {
            self.visit_expr(value.expr());
        }
    }

    fn visit_traversal(&mut self, traversal: &Traversal) {
        let root = traversal.expr.as_variable().map(|name| name.as_str());
        match (root, traversal.operators.first().map(|first| first.value())) {
            (Some("var" | "local"), Some(TraversalOperator::GetAttr(name))) => {
                // One member of an object does not make the others secret.
                let second = traversal.operators.get(1).map(|second| second.value());
                if !matches!(second, Some(TraversalOperator::GetAttr(member)) if is_secret_name(member)) {
                    self.follow(name.as_str());
                }
            }
            (Some("module"), _) => {
                if let Some(TraversalOperator::GetAttr(output)) =
                    traversal.operators.last().map(|it| it.value())
                {
                    self.follow(output.as_str());
                }
            }
            _ => self.visit_expr(&traversal.expr),
        }
    }

    fn visit_func_call(&mut self, call: &FuncCall) {
        let name = call.name.name.as_str();
        for (position, argument) in call.args.iter().enumerate() {
            match position {
                0 if READERS.contains(&name) => self.paths.push(argument.clone()),
                0 if PATTERN_FIRST.contains(&name) => {}
                1 if PATTERN_SECOND.contains(&name) => {}
                _ => self.visit_expr(argument),
            }
        }
    }
}

fn name_of(key: &ObjectKey) -> &str {
    match key {
        ObjectKey::Ident(name) => name.as_str(),
        ObjectKey::Expression(expression) => expression.as_str().unwrap_or_default(),
    }
}

/// The parts of an expression that `sensitive(…)` marks or that have a telling key, each after its description.
pub(super) struct Marked<'a> {
    /// The variables that some template puts under a telling name.
    pub of_templates: &'a BTreeSet<String>,
    pub parts: Vec<(String, Expression)>,
}

impl Visit for Marked<'_> {
    fn visit_func_call(&mut self, call: &FuncCall) {
        if call.name.name.as_str() == "sensitive" {
            self.parts.extend(call.args.iter().map(|argument| ("`sensitive(…)`".into(), argument.clone())));
        }
        let given = call
            .args
            .get(1)
            .and_then(Expression::as_object)
            .filter(|_| call.name.name.as_str() == "templatefile");
        for (key, value) in
            given.into_iter().flatten().filter(|(key, _)| self.of_templates.contains(name_of(key)))
        {
            self.parts.push((format!("`{}`", name_of(key)), value.expr().clone()));
        }
        visit_func_call(self, call);
    }

    fn visit_object(&mut self, object: &Object) {
        let entry = object.iter().find(|(key, _)| name_of(key) == "name").and_then(|it| it.1.expr().as_str());
        for (key, value) in object {
            let name = entry.filter(|_| name_of(key) == "value").unwrap_or(name_of(key));
            if is_secret_name(name) {
                self.parts.push((format!("`{name}`"), value.expr().clone()));
            }
        }
        visit_object(self, object);
    }
}
