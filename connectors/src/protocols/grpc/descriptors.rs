//! The descriptions of a service's methods and messages, compiled from `.proto` files or read from their stored form.

use std::path::PathBuf;

use prost_reflect::DescriptorPool;
use protox::Compiler;
use protox::file::{File, FileResolver};

pub struct Descriptors(pub(super) DescriptorPool);

impl Descriptors {
    /// Compiles the files. Their imports are looked up in `import_folders`, and Google's well-known types are built in.
    pub fn compile(files: &[PathBuf], import_folders: &[PathBuf]) -> Result<Self, String> {
        // The error's debug form is the one that has the file, the line and the column.
        let described = |error: protox::Error| {
            let help =
                if error.is_file_not_found() { "; list the folders of imported files in `proto_path`" } else { "" };
            format!("{error:?}{help}")
        };
        let mut compiler = Compiler::new(import_folders).map_err(described)?;
        compiler.include_source_info(true).include_imports(true).open_files(files).map_err(described)?;
        Self::decode(&compiler.encode_file_descriptor_set())
    }

    /// Compiles a file that is part of this program.
    pub(super) fn of_text(source: &'static str) -> Self {
        struct Only(&'static str);
        impl FileResolver for Only {
            fn open_file(&self, name: &str) -> Result<File, protox::Error> {
                File::from_source(name, self.0)
            }
        }
        let mut compiler = Compiler::with_file_resolver(Only(source));
        compiler.include_source_info(true).open_file("built_in.proto").expect("a valid file");
        Self::decode(&compiler.encode_file_descriptor_set()).expect("a valid file")
    }

    /// Reads a `FileDescriptorSet`.
    pub fn decode(bytes: &[u8]) -> Result<Self, String> {
        DescriptorPool::decode(bytes).map(Self).map_err(|error| error.to_string())
    }
}
