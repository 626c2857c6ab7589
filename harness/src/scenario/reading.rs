//! Which files of a saved scenario a run reads.
//!
//! Nothing is evaluated. A file is taken to be read if the code names it, or a folder that holds it.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use walkdir::WalkDir;

use super::files::entries;
use super::save::{place, place_of_outside};
use super::variable_files::is_automatic;
use super::{Code, Config, FILE_NAME, LOCK_FILE, Scenario, Step, files_under, is_configuration, read_text};
use crate::base::error::{Context, Result};

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("valid")
}

/// What stands in the code and may be a path, as patterns for the end of one.
pub(crate) struct NamedPaths {
    patterns: Vec<Regex>,
    code: String,
}

impl NamedPaths {
    pub fn in_code(code: String) -> Self {
        static INTERPOLATION: LazyLock<Regex> =
            LazyLock::new(|| pattern(r#"\$\{(?:[^{}"]|\["[^"]*"\])*\}|%[sdv]"#));
        static ABOUT_FILES: LazyLock<Regex> =
            LazyLock::new(|| pattern("(?i)file|path|dir|folder|chart|source|config|template|(\\b|_)script"));
        let (mut named, mut heading) = (BTreeSet::new(), "");
        let mut opened = "";
        for line in code.lines().filter(|line| !line.trim_start().starts_with("description ")) {
            if line.starts_with("variable") {
                heading = line;
            }
            let is_default = line.trim_start().starts_with("default");
            // A plain word is more often a name, which a file or a folder may happen to share.
            let takes_words = ABOUT_FILES.is_match(line) || (is_default && ABOUT_FILES.is_match(heading));
            let takes_words = takes_words || ABOUT_FILES.is_match(opened);
            opened = if line.trim_end().ends_with('(') { line } else { "" };
            let line = INTERPOLATION.replace_all(line, "\0").replace("\\\"", "\"").replace('\\', "/");
            for (position, part) in line.split('"').enumerate() {
                let is_string = position % 2 == 1;
                let words = part.split(|it: char| it.is_whitespace() || "'=<>;,()".contains(it));
                let paths = words.chain([part]).filter(|word| word.contains(['/', '.']));
                named.extend(paths.chain(Some(part).filter(|_| is_string && takes_words)).map(String::from));
            }
        }
        let names_a_file = |text: &&String| text.len() < 300 && text.contains(char::is_alphanumeric);
        let patterns = named.iter().filter(names_a_file).filter_map(|text| Self::pattern_of(text));
        Self { patterns: patterns.collect(), code: code.to_lowercase() }
    }

    fn pattern_of(text: &str) -> Option<Regex> {
        let parts = text.split('/').skip_while(|part| part.trim_matches(['\0', '.']).is_empty());
        let path = Vec::from_iter(parts.filter(|part| !["", "."].contains(part))).join("/");
        let path = regex::escape(&path).replace(r"\*\*/", ".*").replace(r"\*", "[^/]*");
        Regex::new(&format!("(?:^|/){}(?:$|/)", path.replace('\0', "([^/]*)"))).ok()
    }

    /// With any text for an interpolation.
    pub fn has_like(&self, file: &Path) -> bool {
        self.patterns.iter().any(|pattern| pattern.is_match(&file.to_string_lossy()))
    }

    /// Those of `files` that it names. If some have an interpolated part that stands in the code too, the others that fit
    /// are likely to be for another environment.
    fn among<'a>(&self, files: &'a [PathBuf]) -> BTreeSet<&'a PathBuf> {
        let is_given = |part: &str| {
            let spellings = [format!("\"{part}\""), format!(" {part} ")].map(|it| it.to_lowercase());
            part.bytes().all(|byte| byte.is_ascii_digit())
                || spellings.iter().any(|it| self.code.contains(it))
        };
        let mut named = BTreeSet::new();
        for pattern in &self.patterns {
            let fit = |file: &'a PathBuf| {
                let found = pattern.captures(file.to_str()?)?;
                Some((file, found.iter().skip(1).flatten().all(|part| is_given(part.as_str()))))
            };
            let fitting = Vec::from_iter(files.iter().filter_map(fit));
            // With no folder and no stem, too much would fit.
            let takes_all =
                !fitting.iter().any(|(_, is_given)| *is_given) && pattern.as_str().contains("/([^/]*)");
            named.extend(
                fitting.into_iter().filter(|(_, is_given)| *is_given || takes_all).map(|(file, _)| file),
            );
        }
        named
    }
}

impl Scenario {
    /// The files of a saved scenario that hold its configurations, and the variables that they are given.
    pub(crate) fn code_files(&self) -> Result<BTreeSet<PathBuf>> {
        let top = self.dir.canonicalize().or_input(format_args!("cannot read {}", self.dir.display()))?;
        let cli = self.cli.as_ref().map(|cli| cli.name).unwrap_or_default();
        let stages = self.steps.iter().filter_map(|step| step.config.clone());
        let outside = self.steps.iter().flat_map(Step::outside_folders).map(place_of_outside);
        let mut paths =
            Vec::from_iter(self.steps.iter().flat_map(|step| &step.var_files).map(|it| top.join(it)));
        for root in stages.chain(outside).chain([PathBuf::new()]).map(|root| top.join(root)) {
            for dir in Config::read_as(cli, &root, None)?.local_modules.iter().chain([&root]) {
                let is_read =
                    |name: &str| is_configuration(name.as_ref()) || (*dir == root && is_automatic(name));
                let names = entries(dir)?.into_iter().filter(|name| is_read(&name.to_string_lossy()));
                paths.extend(names.map(|name| dir.join(name)));
            }
        }
        let within = |path: &PathBuf| Some(path.canonicalize().ok()?.strip_prefix(&top).ok()?.into());
        Ok(paths.iter().filter(|path| path.is_file()).filter_map(within).collect())
    }

    /// The files of a saved scenario that no run of it reads.
    pub(crate) fn unread_files(&self) -> Result<Vec<PathBuf>> {
        static MODULE_SOURCE: LazyLock<Regex> = LazyLock::new(|| pattern(r#"\bsource"?\s*[=:]\s*"\.[^"]*""#));
        let (code_files, files) = (self.code_files()?, files_under(&self.dir)?);
        if files.iter().all(|file| code_files.contains(file) || file.as_os_str() == FILE_NAME) {
            return Ok(Vec::new());
        }
        let mut code = String::new();
        for file in &code_files {
            let text = read_text(&self.dir.join(file))?;
            code += &Code::parse(&text).map_or(text.clone(), |code| code.without_comments());
            code.push('\n');
        }
        // A module's folder is named, and yet only its configuration is read.
        let is_module = |source: &str| {
            let name = source.trim_end_matches(['"', '/']).rsplit('/').next().unwrap_or_default();
            name.ends_with('.')
                || code_files.iter().any(|file| file.parent().is_some_and(|it| it.ends_with(name)))
        };
        let code = MODULE_SOURCE.replace_all(&code, |found: &regex::Captures| {
            if is_module(&found[0]) { String::new() } else { found[0].into() }
        });
        let given =
            self.steps.iter().map(|step| format!("{:#}\n", serde_json::json!([step.variables, step.env])));
        let mut code = code.into_owned() + &String::from_iter(given);
        let mut named = NamedPaths::in_code(code.clone()).among(&files);
        // A file of settings may name further files.
        if code.contains("decode(") {
            let is_settings = |file: &&&PathBuf| {
                file.extension().is_some_and(|it| it == "json" || it == "yaml" || it == "yml")
            };
            for text in
                named.iter().filter(is_settings).filter_map(|file| read_text(&self.dir.join(file)).ok())
            {
                code.extend(text.split_inclusive('\n').filter(|line| !line.trim_start().starts_with('#')));
            }
            named = NamedPaths::in_code(code).among(&files);
        }
        let own = [&self.state, &self.recording, &self.openapi, &self.corrections, &self.shapes];
        let own = Vec::from_iter(own.into_iter().flatten().map(|file| Path::new(".").join(place(file))));
        let is_read = |file: &PathBuf| {
            let is_lock =
                file.ends_with(LOCK_FILE) && code_files.iter().any(|it| it.parent() == file.parent());
            file.as_os_str() == FILE_NAME
                || is_lock
                || code_files.contains(file)
                || own.contains(&Path::new(".").join(file))
                || named.contains(file)
        };
        Ok(files.iter().filter(|file| !is_read(file)).cloned().collect())
    }

    /// Removes from a saved scenario the files that no run of it reads, and gives their names.
    pub(crate) fn remove_unread_files(&self) -> Result<Vec<PathBuf>> {
        let unread = self.unread_files()?;
        for file in &unread {
            fs::remove_file(self.dir.join(file))
                .or_machine(format_args!("cannot remove {}", file.display()))?;
        }
        for entry in WalkDir::new(&self.dir).min_depth(1).contents_first(true).into_iter().flatten() {
            let is_emptied = unread.iter().any(|file| self.dir.join(file).starts_with(entry.path()));
            if is_emptied && entry.file_type().is_dir() {
                // This fails for a folder that still holds something.
                let _ = fs::remove_dir(entry.path());
            }
        }
        Ok(unread)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_stays_if_the_code_names_it_or_its_folder() {
        let main = r#"
variable "key_file" {
  default = "key"
}
module "m" { source = "./modules/m" }
locals {
  # file("in-a-comment.txt")
  env   = "dev"
  name  = "credentials"
  files = [file("${path.module}/env/${local.env}.json"), fileset(path.module, "policies/*.yaml"), "${file("a b.txt")}"]
  more  = [yamldecode(file("stage/${substr(local.env, 0, 1)}x.yaml")), file(
    "motd"
  )]
  chart = "${path.root}/charts/app"
  run   = format("bash %s/scripts/go.sh now", path.module)
}"#;
        let read = [
            "a b.txt",
            "charts/app/templates/a.yaml",
            "env/dev.json",
            "key",
            "modules/m/init.tpl",
            "modules/m/main.tf",
            "motd",
            "named-within.txt",
            "policies/a.yaml",
            "stage/dx.yaml",
            "scripts/go.sh",
            "terraform.tfvars",
        ];
        let unread = [
            ".env",
            "credentials",
            "env/prod.json",
            "in-a-comment.txt",
            "modules/m/README.md",
            "modules/m/terraform.tfvars",
            "modules/other/main.tf",
            "policies/a.txt",
            "prod.tfvars",
            "terraform.tfvars.bak",
        ];
        let dir = tempfile::tempdir().unwrap();
        for file in read.iter().chain(&unread).map(|file| dir.path().join(file)) {
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, "").unwrap();
        }
        fs::write(dir.path().join("main.tf"), main).unwrap();
        fs::write(dir.path().join("modules/m/main.tf"), "locals { a = file(\"${path.module}/init.tpl\") }")
            .unwrap();
        fs::write(dir.path().join("stage/dx.yaml"), "# .env\nbanner: named-within.txt\n").unwrap();
        let removed = Scenario::load(dir.path()).unwrap().remove_unread_files().unwrap();
        assert_eq!(removed, unread.map(PathBuf::from));
        assert_eq!(files_under(dir.path()).unwrap().len(), read.len() + 1);
        assert!(!dir.path().join("modules/other").exists());
    }
}
