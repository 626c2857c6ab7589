//! The secrets in a scenario's files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::encodings::gunzip;
use super::{Redactor, Sensitive};
use crate::scenario::{
    Code, Literal, NamedPaths, Role, Scenario, cluster_template, decode, is_configuration,
};

/// The contents of a folder, by their paths within it.
pub(crate) type Files = BTreeMap<PathBuf, Vec<u8>>;

fn text_of(bytes: &[u8]) -> String {
    let plain = gunzip(bytes);
    let plain = plain.as_deref().unwrap_or(bytes);
    decode(plain).unwrap_or_else(|| String::from_utf8_lossy(plain).into()).replace("\r\n", "\n")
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
        loop {
            let known = sensitive.variables.len();
            let read = texts.iter().filter(|(file, _)| is_read_by_cli(file));
            for (_, text) in read {
                sensitive.learn_file(text, self);
            }
            if sensitive.variables.len() == known {
                break;
            }
        }
        for step in &scenario.steps {
            // A name for one of the mock cluster's credentials is no secret.
            let is_own = |text: &str| cluster_template().replace(text, "").is_empty();
            for (name, value) in step.variables.iter().filter(|(_, it)| !it.as_str().is_some_and(is_own)) {
                sensitive.learn_variable(name, value, self);
            }
            for (name, value) in step.env.iter().filter(|(_, it)| !is_own(it)) {
                let name = name.strip_prefix("TF_VAR_").unwrap_or(name);
                sensitive.learn_variable(name, &value.as_str().into(), self);
            }
        }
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

    /// A file without its secrets. One that had some in UTF-16 comes back as UTF-8. HCL loses its comments, and keeps
    /// all its names.
    pub fn file(&mut self, name: &Path, bytes: &[u8]) -> Vec<u8> {
        let text = decode(bytes);
        if let Some(code) = text.as_deref().filter(|_| is_code(name)).and_then(Code::parse) {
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
