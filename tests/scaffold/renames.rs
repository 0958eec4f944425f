//! `template update` moves a file that the template has renamed, with the package's edits.

use crate::desk::Desk;
use crate::update::generated;

const TEXT: &str = "the first line\n\nthe second line\n\nthe third line\n\nthe last line\n";

fn rename(desk: &Desk, from: &str, to: &str) {
    std::fs::create_dir_all(desk.join(to).parent().unwrap()).unwrap();
    std::fs::rename(desk.join(from), desk.join(to)).unwrap();
}

#[test]
fn edits_move_with_the_file_and_merge_with_the_templates() {
    let desk = generated(&[("old/guide.md", TEXT), ("icon.bin", "\0icon")]);
    desk.write("out/old/guide.md", TEXT.replace("first", "edited").replace('\n', "\r\n"));
    desk.write("out/icon.bin", "\0ours");
    desk.commit("out");
    rename(&desk, "team/old/guide.md", "team/docs/manual.md");
    rename(&desk, "team/icon.bin", "team/logo.bin");
    desk.replace("team/docs/manual.md", "last", "changed");
    desk.mcp("out", "template update").exits(0).says("Renaming old/guide.md to docs/manual.md").says("2 files");
    let expected = TEXT.replace("first", "edited").replace("last", "changed").replace('\n', "\r\n");
    assert_eq!(desk.read("out/docs/manual.md"), expected);
    assert_eq!(desk.read("out/logo.bin"), "\0ours");
    assert!(!desk.has("out/old") && !desk.has("out/icon.bin"));
    desk.refuses("out", "template update --check", 0);
}

#[test]
fn a_conflict_is_marked_in_the_renamed_file() {
    let desk = generated(&[("a.md", TEXT)]);
    desk.replace("out/a.md", "last", "ours");
    desk.commit("out");
    rename(&desk, "team/a.md", "team/b.md");
    desk.replace("team/b.md", "last", "theirs");
    desk.mcp("out", "template update").exits(1).says("b.md: both changed it");
    assert!(desk.read("out/b.md").ends_with("<<<<<<< ours\nthe ours line\n=======\nthe theirs line\n>>>>>>> theirs\n"));
    assert!(!desk.has("out/a.md"));
}

#[test]
fn copies_of_one_file_keep_their_own_edits() {
    let desk = generated(&[("a/north.md", TEXT), ("a/south.md", TEXT)]);
    for name in ["north", "south"] {
        desk.replace(&format!("out/a/{name}.md"), "first", name);
    }
    desk.commit("out");
    rename(&desk, "team/a/north.md", "team/z/north.md");
    rename(&desk, "team/a/south.md", "team/b/south.md");
    desk.mcp("out", "template update").exits(0);
    assert!(desk.read("out/z/north.md").contains("north") && desk.read("out/b/south.md").contains("south"));
}

#[test]
fn what_the_package_did_with_either_name_stands() {
    let texts = ["moved", "deleted", "taken"].map(|name| (name, TEXT.replace("line", name)));
    let desk = generated(&texts.each_ref().map(|(name, text)| (*name, text.as_str())));
    for (name, _) in &texts {
        rename(&desk, &format!("team/{name}"), &format!("team/new-{name}"));
    }
    rename(&desk, "out/moved", "out/new-moved");
    desk.replace("out/new-moved", "first", "ours");
    std::fs::remove_file(desk.join("out/deleted")).unwrap();
    desk.replace("out/taken", "first", "ours");
    desk.write("out/new-taken", "another file\n");
    desk.commit("out");
    desk.mcp("out", "template update").exits(1).says("2 conflicts");
    assert_eq!(desk.read("out/new-moved"), texts[0].1.replace("first", "ours"));
    assert!(!desk.has("out/new-deleted"));
    assert!(desk.read("out/taken").contains("ours") && desk.read("out/new-taken").contains("another file"));
}

#[test]
fn an_unrelated_file_is_no_rename() {
    let desk = generated(&[("a.md", TEXT)]);
    desk.replace("out/a.md", "first", "ours");
    desk.commit("out");
    std::fs::remove_file(desk.join("team/a.md")).unwrap();
    desk.write("team/b.md", "something\n\nelse\n");
    desk.mcp("out", "template update").exits(1).says("a.md: the template removed it").says("Adding b.md");
}

#[test]
fn a_file_where_the_template_has_a_folder_is_a_conflict() {
    let desk = generated(&[("guide.md", TEXT), ("settings", "old\n")]);
    desk.replace("out/guide.md", "first", "ours");
    desk.write("out/docs", "our own file\n");
    desk.write("out/settings", "edited\n");
    desk.commit("out");
    rename(&desk, "team/guide.md", "team/docs/guide.md");
    std::fs::remove_file(desk.join("team/settings")).unwrap();
    desk.write("team/settings/main", "something else\n");
    desk.write("team/added", "another thing\n");
    let ran = desk.mcp("out", "template update").exits(1);
    ran.says("docs/guide.md: it is not added").says("settings/main: it is not added");
    assert_eq!(desk.read("out/guide.md"), TEXT.replace("first", "ours"));
    assert_eq!([desk.read("out/docs"), desk.read("out/settings")], ["our own file\n", "edited\n"]);
    assert!(desk.has("out/added"));
}
