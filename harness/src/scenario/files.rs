//! Copies of a user's folder, which is itself never written to.

use std::ffi::OsString;
use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::LOCK_FILE;
use super::load::is_scenario;
use super::text::{MIB, decode, read_text};
use super::variable_files::is_automatic;
use crate::base::error::{Context, Error, Result};

const MAX_BYTES: u64 = 1024 * MIB;
const MAX_ENTRIES: usize = 100_000;
const LEFT_OUT: [&str; 4] = [".terraform", ".git", LOCK_FILE, ".terraform.tfstate.lock.info"];
/// A folder that holds this file is no part of the configuration around it.
const OUTPUT_MARK: &str = ".provoke-output";
pub(super) const CONFIGURATION_ENDINGS: [&str; 4] = [".tf", ".tf.json", ".tofu", ".tofu.json"];
/// The files that a CLI parses, and refuses in UTF-16 or, for JSON, with a byte-order mark.
const RECODED: [&str; 6] = [".tf", ".tf.json", ".tofu", ".tofu.json", ".tfvars", ".tfvars.json"];

pub(crate) fn is_configuration(path: &Path) -> bool {
    CONFIGURATION_ENDINGS.iter().any(|ending| path.to_string_lossy().ends_with(ending))
}

pub(crate) fn is_variable_file(path: &Path) -> bool {
    [".tfvars", ".tfvars.json"].iter().any(|ending| path.to_string_lossy().ends_with(ending))
}

/// Every file under `dir`, relative to it, in order.
pub(crate) fn files_under(dir: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in WalkDir::new(dir).sort_by_file_name() {
        let entry = entry.or_machine(format_args!("cannot read {}", dir.display()))?;
        files.extend(
            entry.path().strip_prefix(dir).ok().filter(|_| entry.file_type().is_file()).map(Into::into),
        );
    }
    Ok(files)
}

/// The names in a folder, sorted.
pub(super) fn entries(dir: &Path) -> Result<Vec<OsString>> {
    let list = || dir.read_dir()?.map(|entry| Ok(entry?.file_name())).collect::<io::Result<Vec<_>>>();
    let mut names = list().or_input(format_args!("cannot read {}", dir.display()))?;
    names.sort();
    Ok(names)
}

/// The lines of a folder's configuration that are not comments, by file, with those of the variable files that the
/// CLI reads unasked.
pub(crate) fn code_in(dir: &Path) -> Result<Vec<(PathBuf, String)>> {
    let files = entries(dir)?.into_iter().map(|name| dir.join(name));
    let code = |file: PathBuf| {
        let text = read_text(&file).ok()?;
        let is_code = |line: &&str| !["#", "//"].iter().any(|mark| line.trim_start().starts_with(mark));
        Some((file, text.split_inclusive('\n').filter(is_code).collect()))
    };
    Ok(files
        .filter(|file| {
            is_configuration(file) || is_automatic(&file.file_name().unwrap_or_default().to_string_lossy())
        })
        .filter_map(code)
        .collect())
}

/// Copies a file, or a folder as [`copy_folder`] does.
pub(crate) fn copy_entry(from: &Path, to: &Path) -> Result<()> {
    if !from.is_file() {
        return copy_folder(from, to);
    }
    create_folder(to.parent().unwrap_or(to))?;
    copy_file(from, to)
}

/// Makes a writable copy of `from`, without state, lock file, `.terraform` or `.git`, and with links followed.
/// `to` may exist, and may lie within `from`.
pub(crate) fn copy_folder(from: &Path, to: &Path) -> Result<()> {
    copy_into(from, to, Path::new(""))
}

/// Creates a folder for results, which copies of the folder around it leave out. Each finding would otherwise
/// hold all the earlier ones.
pub(crate) fn create_output_folder(dir: &Path) -> Result<()> {
    fs::create_dir_all(dir)
        .and_then(|()| fs::write(dir.join(OUTPUT_MARK), ""))
        .map_err(|cause| Error::of_writing(dir, &cause))
}

/// Copies `from` to the folder `part` of `to`, and leaves all of `to` out of the copy.
pub(super) fn copy_into(from: &Path, to: &Path, part: &Path) -> Result<()> {
    let real = from.canonicalize().or_input(format_args!("cannot read {}", from.display()))?;
    create_folder(to)?;
    let destination = to.canonicalize().or_machine(format_args!("cannot open {}", to.display()))?;
    if destination == real {
        return Err(
            Error::input(format!("cannot copy {} onto itself", from.display())).remedy("name another folder")
        );
    }
    // Everything is listed first, so that a folder beyond the limits is refused before anything is written.
    let mut listing =
        Listing { from, destination, ancestors: vec![real], folders: vec![], files: vec![], bytes: 0 };
    listing.walk(Path::new(""))?;
    let to = to.join(part);
    create_folder(&to)?;
    listing.folders.iter().try_for_each(|folder| create_folder(&to.join(folder)))?;
    listing.files.iter().try_for_each(|file| copy_file(&from.join(file), &to.join(file)))
}

struct Listing<'a> {
    from: &'a Path,
    destination: PathBuf,
    /// The canonical folders on the way to the one being listed.
    ancestors: Vec<PathBuf>,
    folders: Vec<PathBuf>,
    files: Vec<PathBuf>,
    bytes: u64,
}

impl Listing<'_> {
    fn walk(&mut self, folder: &Path) -> Result<()> {
        for name in entries(&self.from.join(folder))? {
            let shown = name.to_string_lossy();
            if LEFT_OUT.contains(&&*shown) || shown.starts_with("terraform.tfstate") {
                continue;
            }
            let entry = folder.join(&name);
            let path = self.from.join(&entry);
            let metadata = match path.metadata() {
                Err(_) if path.is_symlink() => continue,
                other => other.or_input(format_args!("cannot read {}", path.display()))?,
            };
            if metadata.is_file() {
                self.bytes += metadata.len();
                self.files.push(entry);
            } else if metadata.is_dir() {
                self.enter(entry, &path)?;
            }
            if self.bytes > MAX_BYTES || self.files.len() + self.folders.len() > MAX_ENTRIES {
                let (from, size) = (self.from.display(), MAX_BYTES / MIB);
                return Err(Error::input(format!(
                    "{from} holds more than {size} MiB or {MAX_ENTRIES} files"
                ))
                .remedy(format!(
                    "move out what the configuration does not need, such as {}",
                    path.display()
                )));
            }
        }
        Ok(())
    }

    fn enter(&mut self, folder: PathBuf, path: &Path) -> Result<()> {
        let real = path.canonicalize().or_input(format_args!("cannot read {}", path.display()))?;
        let loops = self.ancestors.iter().any(|ancestor| ancestor.starts_with(&real));
        // Scenarios saved earlier beside this copy would otherwise double in number with each one.
        let saved = real.parent() == self.destination.parent() && !path.is_symlink() && is_scenario(&real);
        if loops || saved || real == self.destination || real.join(OUTPUT_MARK).exists() {
            return Ok(());
        }
        self.folders.push(folder.clone());
        self.ancestors.push(real);
        self.walk(&folder)?;
        self.ancestors.pop();
        Ok(())
    }
}

pub(super) fn create_folder(path: &Path) -> Result<()> {
    fs::create_dir_all(path).or_machine(format_args!("cannot create {}", path.display()))
}

pub(super) fn copy_file(from: &Path, to: &Path) -> Result<()> {
    let reading = format!("cannot read {}", from.display());
    let mut source = fs::File::open(from).or_input(&reading)?;
    let executable = source.metadata().or_input(&reading)?.permissions().mode() & 0o111 != 0;
    let text = match RECODED.iter().any(|ending| from.to_string_lossy().ends_with(ending)) {
        true => decode(&fs::read(from).or_input(&reading)?),
        false => None,
    };
    let mut write = || {
        match &text {
            Some(text) => fs::write(to, text)?,
            None => drop(io::copy(&mut source, &mut fs::File::create(to)?)?),
        }
        if executable { fs::set_permissions(to, Permissions::from_mode(0o755)) } else { Ok(()) }
    };
    write().or_machine(format_args!("cannot write {}", to.display()))
}
