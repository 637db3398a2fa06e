//! Exports, tests, and the files that stay out.

use super::Sample;
use crate::knowledge::graph::neighbours;

#[test]
fn exports_are_what_each_language_makes_public() {
    let cases = [
        (
            "a.py",
            "def f(): inner = 1\nclass C:\n  def m(self): pass\n_x = 1\nA, B = 1, 2\n@d\nasync def g(): pass",
            "f() C A B g()",
        ),
        ("b.py", "from x import y\n__all__ = ['f', 'y']\ndef f(): pass\ndef g(): pass", "f() y"),
        (
            "a.ts",
            "export function f() {}\nexport const g = () => 1, { h, k: i } = o;\nexport interface I {}\nexport type T = 1",
            "f() g() h i I T",
        ),
        (
            "b.ts",
            "function f() {}\nclass C {}\nexport { f as g };\nexport default C;\nexport * as all from 'x'",
            "g() C all",
        ),
        (
            "c.ts",
            "export default function () {}\nexport declare function d(): void;\nexport enum E { A }",
            "default() d() E",
        ),
        ("a.js", "function f() {}\nmodule.exports = { f, g() {}, n: 1 };\nexports.h = function () {}", "f() g() n h()"),
        (
            "a.rs",
            "pub fn f() {}\nfn g() {}\npub struct S;\nimpl S { pub fn m() {} fn n() {} }\npub use x::{A, b as B};",
            "f() S m() A B",
        ),
        (
            "a.go",
            "package a\nfunc F() { var X int }\nfunc g() {}\ntype T struct{ N int }\nfunc (T) M() {}\nvar (\n V, w int\n)",
            "F() T M() V",
        ),
    ];
    let sample = Sample::new(&cases.map(|(path, text, _)| (path, text)));
    for (path, _, expected) in cases {
        let entry = sample.entry(path);
        let shown =
            |name: &String| format!("{name}{}", if entry.untested_functions.contains(name) { "()" } else { "" });
        assert_eq!(entry.exports.iter().map(shown).collect::<Vec<_>>().join(" "), expected, "{path}");
    }
}

#[test]
fn a_file_gets_its_own_test_and_not_its_namesakes() {
    let sample = Sample::new(&[
        ("shop/__init__.py", "from .tax import rate"),
        ("shop/cart.py", "def add(): pass\ndef total(): pass\ndef clear(): pass"),
        ("shop/tax.py", "def rate(): pass"),
        ("shop/lonely.py", "def test_connection(): pass"),
        ("admin/cart.py", "def add(): pass"),
        ("tests/conftest.py", "import shop.lonely"),
        ("tests/test_cart.py", "from shop import cart\ndef test_add(): cart.add()  # clear"),
        ("tests/test_all.py", "from shop.cart import total\ndef test_total(): total()"),
        ("tests/test_tax.py", "import shop\ndef test_rate(): shop.rate()"),
        ("web/Cart/index.tsx", "export const Cart = () => <p/>"),
        ("web/Cart/__tests__/Cart.tsx", "import { Cart } from '..';\nit('shows', () => <Cart/>)"),
        ("go/cart.go", "package a\nfunc Add() {}"),
        ("go/line.go", "package a\nfunc Line() {}"),
        ("go/tax.go", "package a\nfunc Rate() {}"),
        ("go/cart_test.go", "package a\nfunc TestAdd() { Line() }"),
        ("src/lib.rs", "mod a;\n#[cfg(test)]\nmod tests;\npub fn f() {}"),
        ("src/tests.rs", "use super::*;\n#[test]\nfn works() { f() }"),
        ("src/a.rs", "pub fn g() {}\npub fn h() {}\n#[cfg(test)]\nmod tests { #[test] fn works() { assert!(g()) } }"),
    ]);
    let expected = [
        ("shop/cart.py", "tests/test_cart.py", "add total"),
        ("shop/tax.py", "tests/test_tax.py", "rate"),
        ("shop/lonely.py", "", ""),
        ("admin/cart.py", "", ""),
        ("web/Cart/index.tsx", "web/Cart/__tests__/Cart.tsx", "Cart"),
        ("go/cart.go", "go/cart_test.go", ""),
        ("go/line.go", "go/cart_test.go", "Line"),
        ("go/tax.go", "", ""),
        ("src/lib.rs", "src/tests.rs", "f"),
        ("src/a.rs", "src/a.rs", "g"),
    ];
    for (path, test, functions) in expected {
        let entry = sample.entry(path);
        assert_eq!(
            (path, &*entry.test_file.unwrap_or_default(), &*entry.tested_functions.join(" ")),
            (path, test, functions)
        );
    }
}

#[test]
fn a_file_that_cannot_be_read_is_counted_and_can_still_be_imported() {
    let sample =
        Sample::new(&[("app.py", "import blob, huge, broken"), ("broken.py", "import blob\ndef f(:\n  ))) class")]);
    sample.put("blob.py", b"\x7fELF\x02\x00\x00\x00\x00\x00");
    sample.put("huge.py", "x = 1\n".repeat(200_000));
    sample.put("half_written.py", format!("import app\n{}def g(:\n", "x = 1\n".repeat(20)));
    sample.put("latin.py", b"import app  # caf\xe9\n");
    let skipped = sample.graph().skipped().unwrap();
    assert_eq!(serde_json::json!(skipped), serde_json::json!({"binary": 1, "huge": 1, "unparsable": 1}));
    assert_eq!(sample.entry("broken.py").imports, ["blob.py"]);
    let around = ["blob.py", "broken.py", "half_written.py", "huge.py", "latin.py"];
    assert_eq!(neighbours(&sample.db, "shop", "app.py").unwrap(), around);
    assert_eq!(neighbours(&sample.db, "other", "app.py").unwrap(), [""; 0]);
}

#[test]
fn ignored_and_installed_files_stay_out() {
    let outside = ["gen/a.py", "web/a.min.js", "node_modules/x/a.js", "env/a.py", "env/pyvenv.cfg", "copy/a.py"];
    let sample = Sample::new(&outside.map(|path| (path, "")));
    let rules = [(".gitignore", "gen/"), ("web/.gitignore", "*.min.js"), ("../.gitignore", "*"), ("web/a.js", "")];
    rules.into_iter().for_each(|(path, text)| sample.put(path, text));
    sample.put("copy/.git", "gitdir: /srv/shop/.git/worktrees/copy");
    assert_eq!(sample.graph().entries().unwrap().iter().map(|entry| &entry.path).collect::<Vec<_>>(), ["web/a.js"]);
}

#[test]
fn any_text_gives_an_entry() {
    let pieces: Vec<&str> =
        "import from use mod pub export require exports = . .. :: ; , ( ) { } [ ] ' \" ` * as self \
        super crate a b é 规 #[path= package func def __all__ \n \n ! < > / \\"
            .split(' ')
            .collect();
    let (sample, mut random) = (Sample::new(&[]), fastrand::Rng::with_seed(5));
    let endings = ["py", "rs", "ts", "js", "go"];
    let mut noise = |length| (0..length).map(|_| pieces[random.usize(..pieces.len())]).collect::<Vec<_>>().join(" ");
    for number in 0..300 {
        // Blank statements keep the file from being given up on.
        let padding = if number % 5 == 0 { "pass\n" } else { "// line\n" }.repeat(30);
        sample.put(&format!("f{number}.{}", endings[number % 5]), padding + &noise(12));
    }
    for manifest in ["Cargo.toml", "go.mod", "package.json", "tsconfig.json", "pnpm-workspace.yaml"] {
        sample.put(manifest, noise(20));
    }
    sample.put(
        "deep.rs",
        format!("use {}a{};\n{}{}", "a::{".repeat(3000), "}".repeat(3000), "mod a {".repeat(3000), "}".repeat(3000)),
    );
    sample.put("deep.ts", format!("x = {}{}", "[".repeat(20_000), "]".repeat(20_000)));
    assert_eq!(sample.graph().entries().unwrap().len(), 302);
}
