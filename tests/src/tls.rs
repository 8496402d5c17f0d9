//! Certificates for loopback, and clients that trust them.

use anyhow::{Result, ensure};
use rustls::crypto::{CryptoProvider, ring};
use rustls::pki_types::{CertificateDer, pem::PemObject};
use rustls::{ClientConfig, RootCertStore, SupportedCipherSuite};
use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use tempfile::TempDir;

/// Writes NAME.crt, which signs itself, and NAME.key.
pub fn make_certificate(folder: &Path, name: &str) -> bool {
    let request = format!(
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN={name} \
         -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE \
         -keyout {name}.key -out {name}.crt"
    );
    let made = Command::new("openssl").args(request.split(' ')).current_dir(folder).output();
    made.is_ok_and(|made| made.status.success())
}

/// The paths of its files, which last as long as it does.
pub struct Certificate {
    pub chain: String,
    pub key: String,
    _folder: TempDir,
}

impl Certificate {
    pub fn make() -> Result<Self> {
        let folder = TempDir::new()?;
        ensure!(make_certificate(folder.path(), "relay"), "openssl cannot make a certificate");
        let file = |name| folder.path().join(name).display().to_string();
        Ok(Self { chain: file("relay.crt"), key: file("relay.key"), _folder: folder })
    }

    /// What has `quadboard serve` use it.
    pub fn flags(&self) -> Vec<String> {
        ["--tls-cert", &self.chain, "--tls-key", &self.key].map(Into::into).into()
    }

    /// A client that offers this suite alone.
    #[allow(deprecated, reason = "the relay uses the same provider")]
    pub fn client(&self, suite: SupportedCipherSuite) -> Result<Arc<ClientConfig>> {
        let mut roots = RootCertStore::empty();
        roots.add(CertificateDer::from_pem_file(&self.chain)?)?;
        let provider = CryptoProvider { cipher_suites: vec![suite], ..ring::default_provider() };
        let config = ClientConfig::builder_with_provider(provider.into())
            .with_protocol_versions(&[suite.version()])?;
        Ok(config.with_root_certificates(roots).with_no_client_auth().into())
    }
}
