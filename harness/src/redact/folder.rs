//! The secrets in a scenario's files.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use std::sync::LazyLock;

use hcl_edit::Span;
use regex::Regex;
use serde_json::Value;

use super::encodings::gunzip;
use super::names::is_secret_name;
use super::settings::secret_variables;
use super::{Redactor, Sensitive};
use crate::scenario::{
    Change, Code, Literal, NamedPaths, ObjectChange, Outside, Role, Scenario, cluster_template, decode,
    is_configuration, parse_code,
};

/// The contents of a folder, by their paths within it.
pub(crate) type Files = BTreeMap<PathBuf, Vec<u8>>;

static REFERENCE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\b(?:var|local)\.([\w-]+)").expect("valid"));

fn text_of(bytes: &[u8]) -> String {
    let plain = gunzip(bytes);
    let plain = plain.as_deref().unwrap_or(bytes);
    decode(plain).unwrap_or_else(|| String::from_utf8_lossy(plain).into()).replace("\r\n", "\n")
}

/// Whether a file that no run reads is documentation, a test or another configuration. What it calls secret is mostly an
/// example, and may be a word that the run needs.
pub(crate) fn is_example(file: &Path) -> bool {
    let is_prose =
        file.extension().is_some_and(|ending| ["md", "rst", "go", "tmpl"].iter().any(|it| ending == *it));
    is_prose
        || is_configuration(file)
        || file.iter().any(|part| ["docs", "examples", "test", "tests"].iter().any(|it| part == *it))
}

/// Takes out the zip files that the configuration does not name, and says which. Nothing looks into them, and a
/// saved plan is one that holds the state and every variable.
pub(crate) fn leave_out_archives(files: &mut Files) -> Vec<PathBuf> {
    let configuration: String =
        files.iter().filter(|(path, _)| is_configuration(path)).map(|(_, bytes)| text_of(bytes)).collect();
    let is_named = |path: &Path| {
        configuration.contains(&format!("{}\"", path.file_name().unwrap_or_default().display()))
    };
    files
        .extract_if(.., |path, bytes| bytes.starts_with(b"PK\x03\x04") && !is_named(path))
        .map(|(path, _)| path)
        .collect()
}

impl Redactor {
    /// Learns from a scenario's steps and files. `sensitive` learns which variables hold secrets.
    pub fn learn_folder(&mut self, scenario: &Scenario, files: &Files, sensitive: &mut Sensitive) {
        std::env::home_dir().inspect(|home| self.learn_home(home));
        let texts: Vec<(&PathBuf, String)> =
            files.iter().map(|(file, bytes)| (file, text_of(bytes))).collect();
        for source in scenario.providers.iter().map(|provider| &provider.source) {
            self.structure.extend([source.namespace.clone(), source.name.clone()]);
        }
        for code in texts.iter().filter(|(file, _)| is_code(file)).filter_map(|(_, text)| Code::parse(text)) {
            let keys = code.literals.into_iter().filter(|it| it.role == Role::Key).map(|it| it.text);
            self.structure.extend(code.names.into_iter().chain(keys));
        }
        self.structure
            .extend(files.keys().flat_map(|file| file.iter()).map(|it| it.to_string_lossy().into()));
        let is_read_by_cli = |file: &Path| {
            let mut named = scenario.steps.iter().flat_map(|step| &step.var_files).chain(&scenario.state);
            is_configuration(file)
                || file.to_string_lossy().contains(".tfvars")
                || named.any(|it| it.ends_with(file))
        };
        for (_, text) in texts.iter().filter(|(file, _)| is_configuration(file)) {
            add_keys(&serde_json::from_str(text).unwrap_or_default(), &mut self.structure);
        }
        let templates = texts.iter().filter(|(file, _)| !is_read_by_cli(file));
        sensitive.of_templates.extend(templates.flat_map(|(_, text)| secret_variables(text)));
        let mut uses = BTreeMap::<&str, usize>::new();
        for (_, text) in texts.iter().filter(|(file, _)| is_configuration(file)) {
            for found in REFERENCE.captures_iter(text) {
                *uses.entry(found.extract::<1>().1[0]).or_default() += 1;
            }
        }
        loop {
            let known = sensitive.variables.len() + sensitive.paths.len();
            let read = texts.iter().filter(|(file, _)| is_read_by_cli(file));
            for (_, text) in read {
                sensitive.learn_file(text, self);
            }
            // A part of a secret that is also used in the open, as a name or a region is, is not what makes it secret.
            let ingredients = std::mem::take(&mut sensitive.ingredients).into_iter();
            let own =
                ingredients.filter(|(name, count)| *count >= uses.get(name.as_str()).copied().unwrap_or(0));
            sensitive.variables.extend(own.map(|(name, _)| name));
            if sensitive.variables.len() + sensitive.paths.len() == known {
                break;
            }
        }
        for step in &scenario.steps {
            // A name for one of the mock cluster's credentials is no secret.
            let is_own = |text: &str| cluster_template().replace(text, "").is_empty();
            for (name, value) in step.variables.iter().filter(|(_, it)| !it.as_str().is_some_and(is_own)) {
                sensitive.learn_variable(name, value, self);
            }
            for outside in &step.outside {
                self.learn_outside(outside);
            }
            for (name, value) in step.env.iter().filter(|(_, it)| !is_own(it)) {
                let name = name.strip_prefix("TF_VAR_").unwrap_or(name);
                sensitive.learn_variable(name, &value.as_str().into(), self);
            }
        }
        self.marked.clone_from(&sensitive.variables);
        for (what, path) in &sensitive.files {
            let named = NamedPaths::in_code(format!("file({path})"));
            for (_, text) in texts.iter().filter(|(file, _)| named.has_like(file) && !is_configuration(file))
            {
                self.learn_value(what, &text.as_str().into());
            }
        }
        for (file, text) in &texts {
            match Code::parse(text).filter(|_| is_code(file)) {
                Some(code) => {
                    for literal in code.literals.iter().filter(|it| it.text.contains([':', '='])) {
                        self.learn_settings(&literal.text, sensitive);
                    }
                }
                None if is_read_by_cli(file) => {}
                None => self.learn_settings(text, sensitive),
            }
            self.learn_text(text);
        }
    }

    fn learn_outside(&mut self, outside: &Outside) {
        match outside {
            Outside::Manifest(manifest) | Outside::DeletedManifest(manifest) => self.learn_json(manifest),
            Outside::Object { resource, change: ObjectChange::Edit(edits) } => {
                for edit in edits {
                    let Change::Set(value) = &edit.change else { continue };
                    // What a secret holds has any name.
                    let is_of_a_secret = resource.contains("secret") && !edit.path.starts_with("$.metadata");
                    let mut names = edit.path.split(['.', '[', ']', '\'', '"']);
                    match is_of_a_secret || names.any(is_secret_name) {
                        true => self.learn_value("a value in an `outside` block", value),
                        false => self.learn_json(value),
                    }
                }
            }
            _ => {}
        }
    }

    /// A file without its secrets. One that had some in UTF-16 comes back as UTF-8. HCL loses its comments, and keeps
    /// all its names.
    pub fn file(&mut self, name: &Path, bytes: &[u8]) -> Vec<u8> {
        let text = decode(bytes);
        let mut json =
            text.as_deref().filter(|_| is_configuration(name)).and_then(|it| serde_json::from_str(it).ok());
        if json.as_mut().is_some_and(remove_comments) {
            return self.bytes(format!("{:#}\n", json.unwrap_or_default()).as_bytes());
        }
        let unchecked = text.as_deref().filter(|_| is_code(name)).map(|text| self.without_checks(text));
        if let Some(code) = unchecked.as_deref().and_then(Code::parse) {
            let clean = |literal: &Literal| match literal.role {
                Role::Key | Role::Structure => literal.text.clone(),
                _ => self.text(&literal.text),
            };
            return code.rewritten(clean).into_bytes();
        }
        let recoded = text.filter(|text| text.as_bytes() != bytes);
        let cleaned = recoded.and_then(|text| Some(self.text(&text)).filter(|clean| *clean != text));
        cleaned.map_or_else(|| self.bytes(bytes), String::into_bytes)
    }

    /// A stand-in would fail what a variable's `validation` asks of the real secret.
    fn without_checks(&self, text: &str) -> String {
        let body = parse_code(text).unwrap_or_default();
        let is_secret = |name: &str| self.marked.contains(name) || is_secret_name(name);
        let secrets = body.get_blocks("variable").filter(|it| it.labels.iter().any(|name| is_secret(name)));
        let checks =
            Vec::from_iter(secrets.flat_map(|it| it.body.get_blocks("validation")).filter_map(Span::span));
        let mut text = text.to_string();
        for check in checks.into_iter().rev() {
            // As a comment, it leaves with its line.
            text.replace_range(check, "/**/");
        }
        text
    }
}

fn add_keys(value: &Value, keys: &mut BTreeSet<String>) {
    for (key, member) in value.as_object().into_iter().flatten() {
        keys.insert(key.clone());
        add_keys(member, keys);
    }
}

/// Says whether a configuration in JSON had any.
fn remove_comments(value: &mut Value) -> bool {
    let mut had_any = value.as_object_mut().is_some_and(|members| members.shift_remove("//").is_some());
    let inner: Vec<&mut Value> = match value {
        Value::Array(items) => items.iter_mut().collect(),
        Value::Object(members) => members.values_mut().collect(),
        _ => Vec::new(),
    };
    for member in inner {
        had_any |= remove_comments(member);
    }
    had_any
}

fn is_code(file: &Path) -> bool {
    file.extension().is_some_and(|ending| ["tf", "tofu", "tfvars", "hcl"].iter().any(|it| ending == *it))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn files(all: &[(&str, &[u8])]) -> Files {
        all.iter().map(|(name, bytes)| (name.into(), bytes.to_vec())).collect()
    }

    #[test]
    fn secrets_go_from_every_kind_of_file_and_the_words_of_the_configuration_stay() {
        let wide: Vec<u8> = "TOKEN=w1de-secret\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
        let main = "variable \"db\" {\nsensitive = true\ndefault = { a = \"h1dden\", b = \"metadata\" }\n}\n\
                    resource \"a_b\" \"c\" {\nmetadata {}\n}\n";
        let files = files(&[
            ("main.tf", main.as_bytes()),
            ("wide.env", &wide),
            ("a.env", b"export PASSWORD=p&ss(1)word\n\xff"),
            ("a.ini", b"password = Tr0ub4dor&3\n"),
            ("a.yaml", b"password: correct horse battery # prod\ntoken: |\n  first-line\nname: kept\n"),
        ]);
        let mut redactor = Redactor::default();
        redactor.learn_folder(&Scenario::default(), &files, &mut Sensitive::default());
        let all: String = files.iter().map(|(name, bytes)| text_of(&redactor.file(name, bytes))).collect();
        for secret in ["w1de", "h1dden", "ss(1)", "Tr0ub", "horse", "first-line"] {
            assert!(!all.contains(secret), "{secret} is in {all}");
        }
        assert!(all.contains("metadata {}") && all.contains("name: kept"), "{all}");
    }

    #[test]
    fn a_saved_plan_is_left_out_and_an_archive_that_is_deployed_stays() {
        let zip = b"PK\x03\x04";
        let mut files = files(&[
            ("main.tf", b"filename = \"${path.module}/code.zip\""),
            ("code.zip", zip),
            ("tfplan", zip),
        ]);
        assert_eq!(leave_out_archives(&mut files), [PathBuf::from("tfplan")]);
    }
}
