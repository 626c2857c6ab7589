//! The text of a configuration or of a file of variables, taken apart into its literals, its names and its comments.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::LazyLock;

use hcl_edit::expr::{Expression, ObjectKey};
use hcl_edit::structure::{Attribute, Block, BlockLabel};
use hcl_edit::visit::{Visit, visit_attr, visit_block, visit_expr};
use hcl_edit::{Decorated, Ident, Spanned};
use regex::Regex;

use super::hcl_value;
use super::syntax::{parse_code, span};

/// Stands where a comment was, until its line is tidied. The CLIs refuse this character.
const GAP: char = '\0';

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// A string, or the part of a template between two interpolations.
    Text,
    Number,
    /// An object's key that has no quotes.
    Key,
    /// A block's label, or a setting that says which provider or which release is meant.
    Structure,
    ModuleSource,
    /// The description of a variable or an output, or the message of a check.
    Prose,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Spelling {
    Quoted,
    WithinQuotes,
    AsItIs,
}

#[derive(Debug, Clone)]
pub(crate) struct Literal {
    pub text: String,
    pub role: Role,
    span: Range<usize>,
    spelling: Spelling,
}

pub(crate) struct Code<'a> {
    text: &'a str,
    /// In the order of the text.
    pub literals: Vec<Literal>,
    /// Its identifiers and labels, and the keys of its types.
    pub names: BTreeSet<String>,
}

impl<'a> Code<'a> {
    /// `None` if the text is not HCL.
    pub fn parse(text: &'a str) -> Option<Self> {
        let body = parse_code(text)?;
        let code = Self { text, literals: Vec::new(), names: BTreeSet::new() };
        let mut reader = Reader { code, path: Vec::new(), in_heredoc: false };
        reader.visit_body(&body);
        reader.code.literals.sort_by_key(|literal| literal.span.start);
        Some(reader.code)
    }

    /// The text without its comments, and with what `change` makes of each literal.
    pub fn rewritten(&self, mut change: impl FnMut(&Literal) -> String) -> String {
        static COMMENT: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"(?s)/\*.*?\*/|(?:#|//)[^\r\n]*").expect("valid"));
        let between = |range: Range<usize>| COMMENT.replace_all(&self.text[range], GAP.to_string());
        let (mut text, mut from) = (String::new(), 0);
        for literal in &self.literals {
            text += &between(from..literal.span.start);
            let changed = change(literal);
            let quoted = || hcl_value(&changed.as_str().into());
            match literal.spelling {
                _ if changed == literal.text => text += &self.text[literal.span.clone()],
                Spelling::Quoted => text += &quoted(),
                Spelling::WithinQuotes => {
                    let quoted = quoted();
                    text += &quoted[1..quoted.len() - 1];
                }
                Spelling::AsItIs => text += &changed,
            }
            from = literal.span.end;
        }
        close_gaps(&(text + &between(from..self.text.len())))
    }

    pub fn without_comments(&self) -> String {
        self.rewritten(|literal| literal.text.clone())
    }
}

/// A line that held only a comment goes, and so does a blank line that it would leave beside another.
fn close_gaps(text: &str) -> String {
    let (mut tidy, mut follows_gap) = (String::new(), false);
    for line in text.split_inclusive('\n') {
        let rest = line.replace(GAP, " ");
        let is_blank = rest.trim().is_empty();
        if !line.contains(GAP) {
            if !(is_blank && follows_gap && (tidy.is_empty() || tidy.ends_with("\n\n"))) {
                tidy += line;
            }
        } else if line.trim_end().ends_with(GAP) && !is_blank {
            tidy.extend([rest.trim_end(), "\n"]);
        } else if !is_blank {
            tidy += &rest;
        }
        follows_gap = is_blank && line.contains(GAP);
    }
    tidy
}

struct Reader<'a> {
    code: Code<'a>,
    /// The kinds of the blocks around the place that is being read, and then the attribute's name.
    path: Vec<String>,
    in_heredoc: bool,
}

impl Reader<'_> {
    fn add(&mut self, text: &str, role: Role, span: Range<usize>, spelling: Spelling) {
        let role = match Vec::from_iter(self.path.iter().map(String::as_str))[..] {
            ["module", "source"] => Role::ModuleSource,
            ["variable" | "output", "description"] | [.., "error_message"]
                if spelling == Spelling::Quoted =>
            {
                Role::Prose
            }
            ["terraform", "required_version" | "required_providers" | "experiments", ..]
            | ["module", "version" | "providers"]
            | ["provider", "version" | "alias"]
            | ["variable", "sensitive"] => Role::Structure,
            ["variable", "type"] if role == Role::Key => {
                self.code.names.insert(text.into());
                Role::Structure
            }
            _ => role,
        };
        self.code.literals.push(Literal { text: text.into(), role, span, spelling });
    }

    fn add_as_it_is(&mut self, role: Role, span: Range<usize>) {
        let text = self.code.text;
        self.add(&text[span.clone()], role, span, Spelling::AsItIs);
    }
}

impl Visit for Reader<'_> {
    fn visit_block(&mut self, block: &Block) {
        self.path.push(block.ident.as_str().into());
        visit_block(self, block);
        self.path.pop();
    }

    fn visit_attr(&mut self, attribute: &Attribute) {
        self.path.push(attribute.key.as_str().into());
        visit_attr(self, attribute);
        self.path.pop();
    }

    fn visit_block_label(&mut self, label: &BlockLabel) {
        self.code.names.insert(label.as_str().into());
        self.add_as_it_is(Role::Structure, span(label));
    }

    fn visit_ident(&mut self, name: &Decorated<Ident>) {
        self.code.names.insert(name.as_str().into());
    }

    fn visit_object_key(&mut self, key: &ObjectKey) {
        match key {
            ObjectKey::Ident(name) => self.add_as_it_is(Role::Key, span(name)),
            ObjectKey::Expression(expression) => self.visit_expr(expression),
        }
    }

    fn visit_expr(&mut self, expression: &Expression) {
        match expression {
            Expression::String(text) => self.add(text, Role::Text, span(expression), Spelling::Quoted),
            Expression::Number(_) => self.add_as_it_is(Role::Number, span(expression)),
            _ => {
                let is_heredoc = matches!(expression, Expression::HeredocTemplate(_));
                let outer = std::mem::replace(&mut self.in_heredoc, is_heredoc);
                visit_expr(self, expression);
                self.in_heredoc = outer;
            }
        }
    }

    fn visit_literal(&mut self, part: &Spanned<String>) {
        if self.in_heredoc {
            self.add_as_it_is(Role::Text, span(part));
        } else {
            self.add(part, Role::Text, span(part), Spelling::WithinQuotes);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_go_and_what_only_looks_like_one_stays() {
        let text = "# head\n\n/* two\nlines */\nresource \"a\" \"#b\" { // tail\n  # alone\n  c = \"d#e//f${/* g */ h}\" # i\n  \
                    j = <<EOT\n  # k\nEOT\n}\n\n# between\n\nl = 1";
        let clean = "resource \"a\" \"#b\" {\n  c = \"d#e//f${  h}\"\n  j = <<EOT\n  # k\nEOT\n}\n\nl = 1";
        assert_eq!(Code::parse(text).unwrap().without_comments(), clean);
    }

    #[test]
    fn every_literal_can_be_changed_wherever_it_stands_and_no_name_can() {
        let text = r#"module "q" {
  source = "./q"
  q      = { q = -11, "q" : q.q["q"], (q) = [for q in q : "\u0071\n${q("q")}%{if q}q%{endif}"] }
  r      = <<-q
    q ${"q"} 1.1 $${q}
  q
}
"#;
        let changed = Code::parse(text).unwrap().rewritten(|it| match it.role {
            Role::Structure | Role::ModuleSource => it.text.clone(),
            _ => it.text.replace('q', "z").replace('1', "2"),
        });
        let expected = r#"module "q" {
  source = "./q"
  q      = { z = -22, "z" : q.q["z"], (q) = [for q in q : "z\n${q("z")}%{if q}z%{endif}"] }
  r      = <<-q
    z ${"z"} 2.2 $${z}
  q
}
"#;
        assert_eq!(changed, expected);
    }
}
