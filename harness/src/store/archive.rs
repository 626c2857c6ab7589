//! Downloads an archive, and streams one executable out of it into the cache.

use std::fs::File;
use std::io::{self, BufReader, Read};

use indicatif::ProgressBar;

use super::cache::{self, Label, Unnamed};
use super::search::Failure;
use super::{Store, Tool, local};
use crate::trace::Binary;

/// An archive that a place lists.
pub(super) struct Download<'a> {
    pub url: &'a str,
    /// Its name, whose ending gives its format.
    pub file: &'a str,
    pub sha256: &'a str,
}

impl Store {
    pub(super) fn install_from(
        &self,
        &Download { url, file, sha256 }: &Download,
        label: &Label,
        bar: &ProgressBar,
    ) -> Result<Binary, Failure> {
        let archive = match self.client.download(url, Some(sha256), &self.cache, bar) {
            Err(Failure::Unavailable(why)) => {
                return Err(Failure::Unavailable(format!("lists {file}, but {why}")));
            }
            other => other?,
        };
        bar.set_position(0);
        bar.set_message("unpacked");
        match extract(file, archive, label.tool, self.cache.unnamed_file()?, bar) {
            Ok(executable) => Ok(self.cache.install(label, executable)?),
            Err(cause) if cache::is_full(&cause) => Err(self.cache.error(&cause).into()),
            Err(cause) => Err(Failure::Unavailable(format!("cannot unpack {file}: {cause}"))),
        }
    }
}

/// Writes the executable of `tool` in the package called `name` to `out`. `bar` counts the package's bytes.
fn extract(name: &str, package: File, tool: &Tool, out: File, bar: &ProgressBar) -> io::Result<Unnamed> {
    if name.ends_with(".tar.bz2") {
        return from_tar(bzip2::read::MultiBzDecoder::new(bar.wrap_read(package)), tool, out);
    }
    if name.ends_with(".tar.gz") {
        return from_tar(flate2::read::MultiGzDecoder::new(bar.wrap_read(package)), tool, out);
    }
    let mut zip = zip::ZipArchive::new(BufReader::new(package))?;
    if name.ends_with(".zip") {
        let executable = zip.index_for_name(&tool.program()).ok_or_else(|| no_executable(tool))?;
        return Unnamed::fill(out, bar.wrap_read(zip.by_index(executable)?));
    }
    from_tar(zstd::Decoder::new(bar.wrap_read(conda_files(&mut zip)?))?, tool, out)
}

/// A `.conda` file is a zip of two compressed tars: `info-*` describes the package, `pkg-*` holds its files.
pub(super) fn conda_files(zip: &mut zip::ZipArchive<BufReader<File>>) -> io::Result<impl Read> {
    let files = zip.file_names().flatten().find(|name| name.starts_with("pkg-")).map(String::from);
    Ok(zip.by_name(&files.ok_or_else(|| io::Error::other("it holds no files"))?)?)
}

fn from_tar(tar: impl Read, tool: &Tool, out: File) -> io::Result<Unnamed> {
    for entry in tar::Archive::new(tar).entries()? {
        let entry = entry?;
        let (header, path) = (entry.header(), entry.path()?);
        let is_executable = header.entry_type().is_file() && header.mode()? & 0o111 != 0;
        if is_executable && !path.starts_with("info") && tool.is_program(&local::file_name(&path)) {
            return Unnamed::fill(out, entry);
        }
    }
    Err(no_executable(tool))
}

fn no_executable(tool: &Tool) -> io::Error {
    io::Error::other(format!("it holds no executable called {}", tool.program()))
}
