//! Edits the `.tf` files in the copy of a configuration, leaving the rest of their text as it is.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use hcl_edit::Span;
use hcl_edit::structure::{Block, Body, Structure};
use serde_json::Value;
use walkdir::WalkDir;

use super::survey::Subject;
use crate::base::error::{Context, Result};
use crate::plugin::render;
use crate::scenario::parse_code;

struct File {
    path: PathBuf,
    text: String,
    body: Body,
}

fn files(dir: &Path, depth: usize) -> Vec<File> {
    let paths = WalkDir::new(dir)
        .max_depth(depth)
        .sort_by_file_name()
        .into_iter()
        .flatten()
        .map(|entry| entry.into_path());
    let read = |path: PathBuf| {
        let text = fs::read_to_string(&path).ok()?;
        Some(File { body: parse_code(&text)?, path, text })
    };
    paths
        .filter(|path| path.extension().is_some_and(|extension| extension == "tf" || extension == "tofu"))
        .filter_map(read)
        .collect()
}

impl File {
    fn text_of(&self, item: &impl Span) -> &str {
        &self.text[item.span().unwrap_or_default()]
    }

    /// The edits must be in order.
    fn rewrite(&self, edits: Vec<(Range<usize>, String)>) -> Result<()> {
        let mut text = self.text.clone();
        for (range, with) in edits.into_iter().rev() {
            let blank_lines = if with.is_empty() {
                text[range.end..].len() - text[range.end..].trim_start().len()
            } else {
                0
            };
            text.replace_range(range.start..range.end + blank_lines, &with);
        }
        fs::write(&self.path, text.trim_end().to_string() + "\n")
            .or_machine(format!("cannot write {}", self.path.display()))
    }
}

/// How other blocks refer to this one, if they can.
fn reference(block: &Block) -> Option<String> {
    let labels: Vec<&str> = block.labels.iter().map(|label| label.as_str()).collect();
    match block.ident.as_str() {
        "resource" => Some(labels.join(".")),
        kind @ ("data" | "module" | "ephemeral" | "output") => Some(format!("{kind}.{}", labels.join("."))),
        _ => None,
    }
}

fn refers_to(text: &str, reference: &str) -> bool {
    let is_name = |character: char| character.is_alphanumeric() || "_-".contains(character);
    text.match_indices(reference).any(|(at, _)| {
        !text[..at].ends_with(|character| is_name(character) || character == '.')
            && !text[at + reference.len()..].starts_with(is_name)
    })
}

/// Removes the root module's resources that those whose reference starts with `wanted` do not need.
pub(super) fn prune(dir: &Path, wanted: &str) -> Result<()> {
    let files = files(dir, 1);
    let blocks =
        files.iter().flat_map(|file| file.body.blocks().map(|block| (reference(block), file.text_of(block))));
    let (mut kept, mut rest): (Vec<_>, Vec<_>) = blocks.partition(|(name, _)| {
        name.as_ref().is_none_or(|name| format!("{name}.").starts_with(&format!("{wanted}.")))
    });
    if kept.iter().all(|(name, _)| name.is_none()) {
        return Ok(());
    }
    while let Some(at) = rest
        .iter()
        .position(|(name, _)| kept.iter().any(|(_, text)| name.iter().any(|name| refers_to(text, name))))
    {
        kept.push(rest.remove(at));
    }
    files.iter().try_for_each(|file| {
        let unneeded =
            file.body.blocks().filter(|block| rest.iter().any(|(name, _)| *name == reference(block)));
        file.rewrite(unneeded.filter_map(|block| Some((block.span()?, String::new()))).collect())
    })
}

/// The subject's reference within its module.
pub(super) fn reference_of(subject: &Subject) -> String {
    if subject.is_data() {
        return subject.name.clone();
    }
    let from_type = subject
        .name
        .rfind(&format!("{}.", subject.resource_type))
        .map_or(&*subject.name, |at| &subject.name[at..]);
    from_type.split('[').next().unwrap_or_default().into()
}

/// The name of the attribute or blocks that a structure gives.
fn name_of(structure: &Structure) -> &str {
    match structure {
        Structure::Attribute(attribute) => attribute.key.as_str(),
        Structure::Block(block) if block.ident.as_str() == "dynamic" => {
            block.labels.first().map_or("", |label| label.as_str())
        }
        Structure::Block(block) => block.ident.as_str(),
    }
}

/// Gives the subject the configuration `before`, which becomes `after` when the variable is true. What the case
/// leaves alone keeps its expression, and so its references. Says whether the subject's block was found.
pub(super) fn configure(
    dir: &Path,
    subject: &Subject,
    before: &Value,
    after: &Value,
    count: Option<usize>,
) -> Result<bool> {
    let wanted = format!("{}.", reference_of(subject));
    let is_subject =
        |block: &&Block| reference(block).is_some_and(|name| format!("{name}.").starts_with(&wanted));
    let files = files(dir, if subject.name.starts_with("module.") { usize::MAX } else { 1 });
    let Some((file, block)) =
        files.iter().find_map(|file| Some((file, file.body.blocks().find(is_subject)?)))
    else {
        return Ok(false);
    };
    let is_changed = |name: &str| before[name] != subject.config[name] || after[name] != subject.config[name];
    let (mut attributes, mut blocks) = (Vec::from_iter(count.map(|it| format!("count = {it}"))), Vec::new());
    let is_replaced =
        |name: &str| is_changed(name) || (count.is_some() && ["count", "for_each"].contains(&name));
    for structure in block.body.iter().filter(|structure| !is_replaced(name_of(structure))) {
        let text = file.text_of(structure);
        let lines = if structure.is_block() { &mut blocks } else { &mut attributes };
        if text.contains("<<") {
            // A heredoc stays in one piece, so that its lines are neither indented nor aligned.
            lines.push(text.to_string());
        } else {
            lines.extend(text.lines().map(|line| line.strip_prefix("  ").unwrap_or(line).to_string()));
        }
    }
    for child in subject.schema.children.iter().filter(|child| is_changed(&child.name)) {
        if child.is_block { &mut blocks } else { &mut attributes }.extend(render::item(
            child,
            &before[&child.name],
            &after[&child.name],
        ));
    }
    if !attributes.is_empty() && !blocks.is_empty() {
        attributes.push(String::new());
    }
    let labels: String = block.labels.iter().map(|label| format!(" {:?}", label.as_str())).collect();
    let mut text =
        render::block(&format!("{}{labels}", block.ident.as_str()), [attributes, blocks].concat()).join("\n");
    if before != after {
        text = format!("{}\n\n{text}", render::variable());
    }
    file.rewrite(vec![(block.span().unwrap_or_default(), text)]).map(|()| true)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::plugin::schema::example;

    const MAIN: &str = "resource \"a_b\" \"parent\" {}\n\nresource \"a_b\" \"parent2\" {}\n\nresource \"a_c\" \"it\" {\n  \
                        name = a_b.parent.id\n  tags = [\"t\"]\n}\n\noutput \"o\" {\n  value = a_b.parent2.id\n}\n";

    #[test]
    fn a_heredoc_that_is_not_changed_keeps_its_text() {
        let (dir, heredoc) = (tempfile::tempdir().unwrap(), "<<EOT\nA=1\nlonger==\nEOT\n");
        fs::write(dir.path().join("main.tf"), format!("resource \"a_c\" \"it\" {{\n  name = {heredoc}}}\n"))
            .unwrap();
        let (name, config) = ("a_c.it".into(), json!({"name": "1"}));
        let subject = Subject {
            name,
            resource_type: "a_c".into(),
            schema: example().into(),
            config,
            ..Subject::default()
        };
        let changed = json!({"name": "1", "tags": ["t"]});
        assert!(configure(dir.path(), &subject, &changed, &changed, None).unwrap());
        let written = fs::read_to_string(dir.path().join("main.tf")).unwrap();
        assert!(written.contains(heredoc) && written.contains("tags"), "{written}");
    }

    #[test]
    fn a_finding_keeps_its_references_and_only_the_resources_that_it_needs() {
        let dir = tempfile::tempdir().unwrap();
        fs::write(dir.path().join("main.tf"), MAIN).unwrap();
        let config = json!({"name": "1", "tags": ["t"]});
        let subject = Subject {
            name: "a_c.it[0]".into(),
            resource_type: "a_c".into(),
            schema: example().into(),
            config,
            ..Subject::default()
        };
        let changed = json!({"name": "1", "rule": [{"mode": ""}]});
        assert!(configure(dir.path(), &subject, &changed, &changed, None).unwrap());
        prune(dir.path(), &reference_of(&subject)).unwrap();
        let expected = "resource \"a_b\" \"parent\" {}\n\nresource \"a_c\" \"it\" {\n  name = a_b.parent.id\n\n  rule {\n    mode = \"\"\n  }\n}\n";
        assert_eq!(fs::read_to_string(dir.path().join("main.tf")).unwrap(), expected);
    }
}
