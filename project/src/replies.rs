//! What a model has answered, by a digest of the request.

use std::fs;
use std::path::PathBuf;

use sha2::{Digest, Sha256};
use skillflow_llm::ReplyCache;

use crate::config::Config;
use crate::output_file;

/// A cache that cannot be read or written only costs another call.
pub(crate) struct Replies(PathBuf);

impl Replies {
    pub fn of(config: &Config) -> Self {
        Self(config.stored("replies"))
    }

    fn file(&self, request: &str) -> PathBuf {
        self.0.join(hex::encode(Sha256::digest(request)))
    }
}

impl ReplyCache for Replies {
    fn get(&self, request: &str) -> Option<String> {
        fs::read_to_string(self.file(request)).ok()
    }

    fn put(&self, request: &str, reply: &str) {
        let _ = output_file::save_ignored(&self.file(request), reply.as_bytes());
    }
}
