//! Finds moto, and the few folders of its Python that the sandbox must see.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use super::HOW_TO_GET;
use crate::base::error::{Context, Error, Result};
use crate::base::scratch::Scratch;

/// Makes a Python describe itself and exit, without the seconds that importing moto takes.
const PROBE: &str = "\
import json, os, sys
print(json.dumps({'python': sys.executable, 'prefix': sys.base_prefix, 'path': sys.path}), flush=True)
os._exit(0)
";

#[derive(Deserialize)]
struct Described {
    python: PathBuf,
    prefix: PathBuf,
    path: Vec<PathBuf>,
}

/// Every path in it is canonical.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Installation {
    pub python: PathBuf,
    /// The standard library and the installed packages.
    pub module_path: Vec<PathBuf>,
    /// Where the interpreter's shared libraries are.
    libraries: Vec<PathBuf>,
}

impl Installation {
    /// The moto that `PROVOKE_MOTO` names, which must work, or else a working one on PATH.
    pub fn find() -> Result<Option<Self>> {
        static FOUND: OnceLock<Result<Option<Installation>>> = OnceLock::new();
        FOUND.get_or_init(|| Self::given(std::env::var_os("PROVOKE_MOTO"), std::env::var_os("PATH"))).clone()
    }

    fn given(named: Option<OsString>, path: Option<OsString>) -> Result<Option<Self>> {
        match named.filter(|named| !named.is_empty()) {
            Some(named) if named == "off" => Ok(None),
            Some(named) => Self::behind(Path::new(&named)).map(Some).map_err(|error| {
                Error::input(format!("PROVOKE_MOTO is {}, but {error}", named.display()))
                    .remedy(format!("{HOW_TO_GET}; or set it to `off`"))
            }),
            None => {
                let path = path.unwrap_or_default();
                let dirs = std::env::split_paths(&path).filter(|dir| dir.is_absolute());
                Ok(dirs.map(|dir| dir.join("moto_server")).find_map(|script| Self::behind(&script).ok()))
            }
        }
    }

    fn behind(script: &Path) -> Result<Self> {
        let Described { python, prefix, path } = describe(script)?;
        let existing = |paths: Vec<PathBuf>| paths.into_iter().filter_map(|path| path.canonicalize().ok());
        let libraries: Vec<PathBuf> = existing(vec![prefix.join("lib"), prefix.join("lib64")]).collect();
        // Anything else on the path is some project's source, which is none of the sandbox's business.
        let is_installed = |dir: &PathBuf| {
            ["site-packages", "dist-packages"].iter().any(|name| dir.ends_with(name))
                || libraries.iter().any(|library| dir.starts_with(library))
        };
        let module_path: Vec<PathBuf> = existing(path).filter(is_installed).collect();
        for package in ["moto", "flask"] {
            if !module_path.iter().any(|dir| dir.join(package).is_dir()) {
                return Err(Error::machine(format!("{} has no package {package}", python.display())));
            }
        }
        let python = python.canonicalize().or_machine("its Python is gone")?;
        Ok(Self { python, module_path, libraries })
    }

    /// What the sandbox must see, each at its own path. A folder comes before what it holds.
    pub fn paths(&self) -> Vec<PathBuf> {
        self.libraries.iter().chain(&self.module_path).chain([&self.python]).cloned().collect()
    }
}

/// Asks the Python that `script` runs under.
fn describe(script: &Path) -> Result<Described> {
    let mut first_line = String::new();
    File::open(script)
        .and_then(|file| BufReader::new(file.take(4096)).read_line(&mut first_line))
        .or_machine("it cannot be read as a script")?;
    let interpreter = first_line.strip_prefix("#!").and_then(|line| line.split_whitespace().next());
    let is_python = |path: &&str| path.rsplit('/').next().is_some_and(|name| name.starts_with("python"));
    let hook = Scratch::new()?;
    let mut command = Command::new(interpreter.filter(is_python).map_or(script, Path::new));
    if interpreter.filter(is_python).is_some() {
        command.args(["-c", PROBE]).env_remove("PYTHONPATH").current_dir(hook.path());
    } else {
        // A wrapper, as pyenv makes. Whichever Python it chooses imports this module first.
        fs::write(hook.path().join("sitecustomize.py"), PROBE).or_machine("cannot write a temporary file")?;
        command.arg("--help").env("PYTHONPATH", hook.path());
    }
    let output = command.stdin(Stdio::null()).output().or_machine("it cannot be started")?;
    serde_json::from_slice(&output.stdout).map_err(|_| Error::machine("it does not start a Python"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ErrorKind;

    #[test]
    fn a_named_moto_that_does_not_work_is_an_error_that_says_how_to_get_one() {
        for named in ["/nonexistent/moto_server", "/bin/true"] {
            let error = Installation::given(Some(named.into()), None).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Input);
            assert!(error.summary().contains("pip install 'moto[server]'"), "{}", error.summary());
        }
    }

    #[test]
    fn a_broken_moto_on_path_counts_as_none() {
        let dir = tempfile::tempdir().unwrap();
        fs::write(dir.path().join("moto_server"), "#!/nonexistent/python3\n").unwrap();
        assert_eq!(Installation::given(None, Some(dir.path().into())).unwrap(), None);
    }
}
