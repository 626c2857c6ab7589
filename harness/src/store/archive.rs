//! Streams one executable out of a conda package.

use std::fs::File;
use std::io::{self, BufReader, Read};

use indicatif::ProgressBar;

use super::cache::Unnamed;
use super::{Tool, local};

/// Writes the executable of `tool` in the package called `name` to `out`. `bar` counts the package's bytes.
pub(super) fn extract(
    name: &str,
    package: File,
    tool: &Tool,
    out: File,
    bar: &ProgressBar,
) -> io::Result<Unnamed> {
    if name.ends_with(".tar.bz2") {
        return from_tar(bzip2::read::MultiBzDecoder::new(bar.wrap_read(package)), tool, out);
    }
    // A `.conda` file is a zip of two compressed tars: `info-*` describes the package, `pkg-*` holds its files.
    let mut zip = zip::ZipArchive::new(BufReader::new(package))?;
    let files = zip.file_names().flatten().find(|name| name.starts_with("pkg-")).map(String::from);
    let files = zip.by_name(&files.ok_or_else(|| io::Error::other("it holds no files"))?)?;
    from_tar(zstd::Decoder::new(bar.wrap_read(files))?, tool, out)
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
    Err(io::Error::other(format!("it holds no executable called {}", tool.program())))
}
