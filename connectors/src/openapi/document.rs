//! A document and the files that it refers to, as one value.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use serde_json::Value;

const MAX_FILE_MIB: u64 = 64;
const MAX_FILES: usize = 10_000;
const MAX_HOPS: usize = 32;
/// Where the root holds the other files, each under its number and its name.
const OTHER_FILES: &str = "x-skillflow-files";

pub struct Document {
    pub root: Value,
    /// Why each reference that leads out of the bundle does.
    unread: HashMap<String, String>,
}

impl Document {
    pub fn read(path: &Path) -> Result<Self, String> {
        let mut root = read_file(path)?;
        check_version(&root)?;
        let mut bundle = Bundle { files: vec![Value::Null], ..Bundle::default() };
        bundle.pointers.insert(path.canonicalize().map_err(|error| error.to_string())?, String::new());
        bundle.gather(&mut root, path, "");
        while let Some((number, path, pointer)) = bundle.open.pop() {
            let mut file = bundle.files[number].take();
            bundle.gather(&mut file, &path, &pointer);
            bundle.files[number] = file;
        }
        root[OTHER_FILES] = bundle.files.into();
        Ok(Self { root, unread: bundle.unread })
    }

    /// A document with no files beside it.
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        let root = parse_document(bytes)?;
        check_version(&root).map(|()| Self { root, unread: HashMap::new() })
    }

    pub(super) fn is_swagger(&self) -> bool {
        self.root.get("swagger").is_some()
    }

    pub(super) fn has_untyped_files(&self) -> bool {
        self.root["openapi"].as_str().is_some_and(|version| !version.starts_with("3.0"))
    }

    pub(super) fn target(&self, reference: &str) -> Result<&Value, String> {
        let pointer = reference.strip_prefix('#').map(|pointer| percent_decode_str(pointer).decode_utf8_lossy());
        pointer.and_then(|pointer| self.root.pointer(&pointer)).ok_or_else(|| {
            let cause = self.unread.get(reference).map_or("leads nowhere", String::as_str);
            let in_other_file = reference.strip_prefix(&format!("#/{OTHER_FILES}/"));
            let written = in_other_file.and_then(|rest| rest.split_once('/')).map_or(reference, |(_, rest)| rest);
            format!("the $ref `{written}` {cause}")
        })
    }

    /// What `node` stands for, through any references.
    pub fn resolve<'a>(&'a self, mut node: &'a Value) -> Result<&'a Value, String> {
        for _ in 0..MAX_HOPS {
            let Some(reference) = node["$ref"].as_str() else { return Ok(node) };
            node = self.target(reference)?;
        }
        Err(format!("the $ref `{}` leads back to itself", node["$ref"].as_str().unwrap_or_default()))
    }
}

#[derive(Default)]
struct Bundle {
    files: Vec<Value>,
    /// For each file, the JSON Pointer to its content within the joined document.
    pointers: HashMap<PathBuf, String>,
    /// Files whose own references are still as written.
    open: Vec<(usize, PathBuf, String)>,
    unread: HashMap<String, String>,
}

impl Bundle {
    /// Makes every reference in `node`, a part of the file at `path` and `pointer`, point into the root.
    fn gather(&mut self, node: &mut Value, path: &Path, pointer: &str) {
        match node {
            Value::Array(items) => items.iter_mut().for_each(|item| self.gather(item, path, pointer)),
            Value::Object(fields) => {
                for (key, field) in fields {
                    let (Value::String(reference), "$ref") = (&mut *field, key.as_str()) else {
                        self.gather(field, path, pointer);
                        continue;
                    };
                    let (file, fragment) = reference.split_once('#').unwrap_or((reference, ""));
                    if file.is_empty() && pointer.is_empty() {
                        continue;
                    }
                    match if file.is_empty() { Ok(pointer.to_owned()) } else { self.add(file, path) } {
                        Ok(pointer) => *reference = format!("#{pointer}{fragment}"),
                        Err(cause) => drop(self.unread.insert(reference.clone(), cause)),
                    }
                }
            }
            _ => {}
        }
    }

    fn add(&mut self, file: &str, from: &Path) -> Result<String, String> {
        if file.contains(':') || file.starts_with(['/', '\\']) {
            return Err(
                "is not followed: only relative files are; save it beside the document and refer to that".into()
            );
        }
        let unreadable = |cause: String| format!("cannot be read: {cause}");
        let path = from.with_file_name(&*percent_decode_str(file).decode_utf8_lossy());
        let path = path.canonicalize().map_err(|error| unreadable(error.to_string()))?;
        if let Some(pointer) = self.pointers.get(&path) {
            return Ok(pointer.clone());
        }
        if self.files.len() == MAX_FILES {
            return Err(unreadable(format!("a document may have at most {MAX_FILES} files")));
        }
        let (number, stem) = (self.files.len(), path.file_stem().unwrap_or_default().to_string_lossy());
        let name = stem.replace(['~', '%'], "_");
        self.files.push(Value::from_iter([(name.clone(), read_file(&path).map_err(unreadable)?)]));
        let pointer = format!("/{OTHER_FILES}/{number}/{name}");
        self.pointers.insert(path.clone(), pointer.clone());
        self.open.push((number, path, pointer.clone()));
        Ok(pointer)
    }
}

fn read_file(path: &Path) -> Result<Value, String> {
    let facts = path.metadata().map_err(|error| error.to_string())?;
    if !facts.is_file() || facts.len() > MAX_FILE_MIB << 20 {
        return Err(format!("it must be a file of at most {MAX_FILE_MIB} MiB"));
    }
    parse_document(&std::fs::read(path).map_err(|error| error.to_string())?)
}

/// Reads JSON or YAML.
pub fn parse_document(bytes: &[u8]) -> Result<Value, String> {
    let text = std::str::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
    let text = text.ok_or("it is not UTF-8 text; save it as UTF-8")?.trim_start_matches('\u{feff}');
    match text.trim_start().chars().next() {
        Some('<') => Err("it is a web page or XML; use the JSON or YAML document that the page shows".into()),
        Some('{') => serde_json::from_str(text).map_err(|error| format!("it is not valid JSON: {error}")),
        _ => {
            // A large document has millions of nodes. The limits on aliases still stop one that blows up.
            let budget = serde_saphyr::budget! { max_nodes: 8_000_000, max_events: 16_000_000 };
            // YAML 1.2, as OpenAPI asks: `NO` and `on` are text.
            let options = serde_saphyr::options! { budget: budget, strict_booleans: true, with_snippet: false };
            serde_saphyr::from_str_with_options(text, options).map_err(|error| format!("it is not valid YAML: {error}"))
        }
    }
}

fn check_version(root: &Value) -> Result<(), String> {
    let version = root.get("openapi").or(root.get("swagger"));
    let version = version.ok_or("it is not an OpenAPI document: it has no `openapi` or `swagger` version")?;
    match version.to_string().trim_matches('"').split('.').next() {
        Some("2" | "3") => Ok(()),
        _ => Err(format!("its version is {version}; convert it to Swagger 2.0 or OpenAPI 3.0 to 3.2")),
    }
}
