//! Asks a service which credentials it wants, where its document does not say.

use std::time::Duration;

use skillflow_connectors::openapi::Credential;
use url::Url;

use crate::safe_reads::SafeRead;
use crate::services::reading_at;

const READS_TRIED: usize = 5;
const PATIENCE: Duration = Duration::from_secs(5);

/// The first of the reads that refuses a guest with 401, and what its `WWW-Authenticate` header asks for.
pub(super) async fn first_challenge<'r, 's>(
    address: &str,
    reads: &'r [SafeRead<'s>],
) -> Option<(Credential, &'r SafeRead<'s>)> {
    let cx = reading_at(Url::parse(address).ok()?);
    for read in reads.iter().take(READS_TRIED) {
        let _ = tokio::time::timeout(PATIENCE, cx.get(&read.path).send()).await.ok()?;
        let reply = cx.exchanges().last()?.response.clone()?;
        if reply.status == 401 {
            let is_basic =
                reply.headers.get("www-authenticate").is_some_and(|own| own.to_lowercase().starts_with("basic"));
            return Some((if is_basic { Credential::Basic } else { Credential::Bearer }, read));
        }
    }
    None
}
