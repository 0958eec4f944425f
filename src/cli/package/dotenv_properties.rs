//! No `.env` makes its parser panic, or yields a variable that would panic when it is set.

#[path = "../../../tests/support/mutations.rs"]
mod mutations;

#[test]
fn any_bytes_are_variables_that_can_be_set_or_an_error() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(".env");
    let samples = ["\u{feff}# note\r\nexport A=1 # one\r\nB=\r\n", "C='é\n$x'\nD=\"a\\n\\\"b\"\nE=#f"];
    mutations::for_any_bytes(&samples, |bytes| {
        std::fs::write(&path, bytes).unwrap();
        for (name, value) in super::dotenv::read(&path).unwrap_or_default() {
            assert!(!name.is_empty() && !name.contains(['=', '\0']) && !value.contains('\0'));
        }
    });
}
