//! Whom a service's connections trust, and what they present.

use std::error::Error;
use std::sync::{Arc, OnceLock};

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{CryptoProvider, aws_lc_rs, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{
    AlertDescription, CertificateError, ClientConfig, DigitallySignedStruct, Error as TlsError, SignatureScheme,
};
use rustls_platform_verifier::Verifier;

#[derive(Default)]
pub struct Certificates {
    /// Trusted beside the system's own.
    trusted: Vec<CertificateDer<'static>>,
    client: Option<(Vec<CertificateDer<'static>>, PrivateKeyDer<'static>)>,
}

fn certificates_in(pem: &[u8]) -> Option<Vec<CertificateDer<'static>>> {
    CertificateDer::pem_slice_iter(pem).collect::<Result<Vec<_>, _>>().ok().filter(|all| !all.is_empty())
}

impl Certificates {
    pub fn trust(&mut self, pem: &[u8]) -> Result<(), String> {
        self.trusted = certificates_in(pem).ok_or("it holds no certificate in PEM form")?;
        Ok(())
    }

    /// `pem` holds the certificate and its key.
    pub fn present(&mut self, pem: &[u8]) -> Result<(), String> {
        let both = certificates_in(pem).zip(PrivateKeyDer::from_pem_slice(pem).ok());
        self.client = Some(both.ok_or("it needs a certificate and an unencrypted private key, both in PEM form")?);
        Ok(())
    }

    /// `protocols` are offered to the server by ALPN.
    pub(super) fn configuration(&self, protocols: &[&str]) -> Result<ClientConfig, String> {
        let provider = Arc::new(aws_lc_rs::default_provider());
        let trust = Trust { trusted: self.trusted.clone(), provider: Arc::clone(&provider), system: OnceLock::new() };
        let builder = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
        let builder =
            builder.map_err(|error| error.to_string())?.dangerous().with_custom_certificate_verifier(Arc::new(trust));
        let mut configuration = match &self.client {
            Some((chain, key)) => builder
                .with_client_auth_cert(chain.clone(), key.clone_key())
                .map_err(|error| format!("the service's `client_cert` and `client_key` cannot be used: {error}"))?,
            None => builder.with_no_client_auth(),
        };
        configuration.alpn_protocols = protocols.iter().map(|name| name.as_bytes().to_vec()).collect();
        Ok(configuration)
    }
}

/// The system's verifier with the project's certificates added. It also takes a server's own self-signed certificate.
#[derive(Debug)]
struct Trust {
    trusted: Vec<CertificateDer<'static>>,
    provider: Arc<CryptoProvider>,
    /// Loaded at the first handshake, because that is slow, and because plain HTTP must work with no certificate store.
    system: OnceLock<Result<Verifier, TlsError>>,
}

impl ServerCertVerifier for Trust {
    fn verify_server_cert(
        &self,
        own: &CertificateDer,
        intermediates: &[CertificateDer],
        name: &ServerName,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, TlsError> {
        let system = self
            .system
            .get_or_init(|| Verifier::new_with_extra_roots(self.trusted.clone(), Arc::clone(&self.provider)));
        let verdict = system.as_ref().map_err(Clone::clone)?.verify_server_cert(own, intermediates, name, ocsp, now);
        // `openssl req -x509` marks its certificate as an authority and gives it no alternative name, and the verifier refuses
        // both, after it has checked the dates. Such a certificate is safe to take when it is the very one in `ca_cert`.
        let is_of_that_kind = |error: &TlsError| is_an_authority(error) || has_no_names(error);
        if !verdict.as_ref().is_err_and(is_of_that_kind) || !self.trusted.contains(own) {
            return verdict;
        }
        match rustls::client::verify_server_name(&ParsedCertificate::try_from(own)?, name) {
            Err(error) if !has_no_names(&error) => Err(error),
            _ => Ok(ServerCertVerified::assertion()),
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        own: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, TlsError> {
        verify_tls12_signature(message, own, signature, &self.provider.signature_verification_algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        own: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, TlsError> {
        verify_tls13_signature(message, own, signature, &self.provider.signature_verification_algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.provider.signature_verification_algorithms.supported_schemes()
    }
}

/// rustls has no variant of its own for this error.
fn is_an_authority(error: &TlsError) -> bool {
    matches!(error, TlsError::InvalidCertificate(CertificateError::Other(cause)) if format!("{cause:?}").contains("CaUsedAsEndEntity"))
}

fn has_no_names(error: &TlsError) -> bool {
    matches!(error, TlsError::InvalidCertificate(CertificateError::NotValidForNameContext { presented, .. }) if presented.is_empty())
}

/// An I/O error does not count the error inside it among its sources.
fn inner<'e>(error: &'e (dyn Error + 'static)) -> Option<&'e (dyn Error + 'static)> {
    match error.downcast_ref::<std::io::Error>() {
        Some(outer) => outer.get_ref().map(|inner| inner as &(dyn Error + 'static)),
        None => error.source(),
    }
}

/// Gives the cause and the fix, if the error is that of a handshake, after which no request can have arrived.
pub(super) fn failed_handshake(error: &reqwest::Error) -> Option<String> {
    let cause = std::iter::successors(Some(error as &(dyn Error + 'static)), |error| inner(*error))
        .find_map(|one| one.downcast_ref::<TlsError>())?;
    let trust_it = "to trust it, set the service's `ca_cert`";
    Some(match cause {
        TlsError::AlertReceived(AlertDescription::CertificateRequired) => {
            "the server asks for a client certificate; set the service's `client_cert`".into()
        }
        // In TLS 1.3 the server refuses a client certificate only after the client has begun to send.
        TlsError::AlertReceived(
            AlertDescription::UnknownCA | AlertDescription::BadCertificate | AlertDescription::CertificateExpired,
        ) => {
            format!("the server refused the client certificate ({cause}); check the service's `client_cert`")
        }
        _ if !error.is_connect() => return None,
        _ if is_an_authority(cause) => {
            format!("the server's certificate is self-signed; {trust_it} to that certificate")
        }
        TlsError::InvalidCertificate(CertificateError::UnknownIssuer | CertificateError::BadSignature) => {
            format!("the server's certificate is from an unknown authority; {trust_it}")
        }
        TlsError::InvalidCertificate(fault) => {
            format!("the server's certificate is refused: {fault}; correct it, or the service's `base_url`")
        }
        TlsError::InvalidMessage(_) => {
            "the server does not speak TLS; if it serves plain HTTP, start `base_url` with http://".into()
        }
        TlsError::General(_) => format!("{cause}; install the system's certificates, or set the service's `ca_cert`"),
        _ => format!("the TLS handshake failed: {cause}; the server must offer TLS 1.2 or 1.3"),
    })
}
