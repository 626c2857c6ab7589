//! Files as editors and shells save them, through a real CLI.

use std::fs::File;
use std::os::unix::fs::symlink;

use crate::support::{Folder, ON_NULL};

const MAIN: &str = r#"
variable "automatic" {}
variable "json" {}
variable "named" {}
output "seen" { value = "${var.automatic} ${var.json} ${var.named} ${local.linked} ${local.in_json}" }
resource "null_resource" "a" {}
"#;
const STEP: &str = "step \"create\" {\n  command = \"apply\"\n  var_files = [\"été 2.tfvars\"]\n}\n";

fn folder(encode: fn(&str) -> Vec<u8>) -> Folder {
    let folder = Folder::with(&[]);
    for (path, text) in [
        ("mon café/scenario.hcl", &*[ON_NULL, STEP].concat()),
        ("mon café/main.tf", MAIN),
        ("mon café/more.tf.json", "{\n\"locals\": {\"in_json\": \"é\"}\n}\n"),
        ("mon café/terraform.tfvars", "# A comment\nautomatic = \"a\"\n"),
        ("mon café/b.auto.tfvars.json", "{\n\"json\": \"b\"\n}\n"),
        ("mon café/été 2.tfvars", "named = \"c\"\n"),
        ("shared.tf", "locals {\n  linked = \"d\"\n}\n"),
    ] {
        folder.write(path, encode(text));
    }
    symlink("../shared.tf", folder.path().join("mon café/shared.tf")).unwrap();
    symlink("mon café", folder.path().join("link")).unwrap();
    folder
}

fn marked_with_crlf(text: &str) -> String {
    format!("\u{feff}{}", text.replace('\n', "\r\n"))
}

fn gives_every_value(folder: &Folder) {
    assert_eq!(folder.provoke(&["run", "link", "-vv"]).exits(0).outputs("seen"), ["a b c d é"]);
}

#[test]
fn crlf_and_a_byte_order_mark_change_no_value() {
    gives_every_value(&folder(|text| marked_with_crlf(text).into()));
}

#[test]
fn utf_16_changes_no_value() {
    gives_every_value(&folder(|text| {
        marked_with_crlf(text).encode_utf16().flat_map(u16::to_le_bytes).collect()
    }));
}

#[test]
fn a_dot_terraform_larger_than_any_limit_is_left_alone() {
    let folder = folder(|text| text.into());
    folder.write("mon café/.terraform/providers/large", "");
    File::create(folder.path().join("mon café/.terraform/providers/large"))
        .unwrap()
        .set_len(8 << 30)
        .unwrap();
    gives_every_value(&folder);
}

#[test]
fn a_variable_file_that_does_not_parse_is_refused_at_its_line() {
    for name in ["terraform.tfvars", "b.auto.tfvars.json", "été 2.tfvars"] {
        let folder = folder(|text| text.into());
        folder.write(&format!("mon café/{name}"), "\n\n= 1\n");
        let ran = folder.provoke(&["run", "link"]).exits(2);
        // OpenTofu's `init` reads some of them, and then the words are its own.
        assert!(
            [":3:1", " line 3"].iter().any(|place| ran.text().contains(&format!("{name}{place}"))),
            "{}",
            ran.text()
        );
    }
}
