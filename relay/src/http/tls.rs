//! TLS from certificate files, which are read again whenever they change.

use anyhow::{Context, Result, anyhow, ensure};
use rustls::pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject};
use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;
use rustls::{ServerConfig, crypto::CryptoProvider};
use std::path::{Path, PathBuf};
use std::sync::{Arc, RwLock};
use std::time::Duration;
use tokio_rustls::TlsAcceptor;

const RELOAD_INTERVAL: Duration = Duration::from_secs(1);

#[derive(clap::Args)]
#[command(next_help_heading = "TLS")]
pub struct TlsFlags {
    /// Serve https with this PEM certificate chain. A renewed one is picked up without a restart
    #[arg(long, env = "QUADBOARD_TLS_CERT", value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The certificate's private key, as PEM
    #[arg(long, env = "QUADBOARD_TLS_KEY", value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
}

#[derive(Debug)]
struct Current(RwLock<Arc<CertifiedKey>>);

impl ResolvesServerCert for Current {
    fn resolve(&self, _: ClientHello) -> Option<Arc<CertifiedKey>> {
        Some(self.0.read().expect("a panic ends the process").clone())
    }
}

impl TlsFlags {
    /// `None` for plain http.
    pub fn acceptor(self) -> Result<Option<TlsAcceptor>> {
        let Some((chain, key)) = self.tls_cert.zip(self.tls_key) else { return Ok(None) };
        let current = Arc::new(Current(RwLock::new(Arc::new(load(&chain, &key)?))));
        let config = ServerConfig::builder_with_provider(ciphers().into())
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_cert_resolver(current.clone());
        let thread = std::thread::Builder::new().name("certificate".into());
        thread.spawn(move || reload(&chain, &key, &current))?;
        Ok(Some(Arc::new(config).into()))
    }
}

#[allow(deprecated, reason = "it lacks post-quantum exchange, but aws-lc is minutes of C to build")]
pub fn ciphers() -> CryptoProvider {
    rustls::crypto::ring::default_provider()
}

fn load(chain_file: &Path, key_file: &Path) -> Result<CertifiedKey> {
    let read = |file: &Path| {
        let text = std::fs::read_to_string(file);
        let text = text.with_context(|| format!("cannot read {} as PEM", file.display()))?;
        anyhow::Ok(text.trim_start_matches('\u{feff}').as_bytes().to_vec())
    };
    let (chain_name, key_name) = (chain_file.display(), key_file.display());
    let chain: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(&read(chain_file)?).collect();
    let chain = chain.unwrap_or_default();
    ensure!(!chain.is_empty(), "{chain_name} holds no whole PEM certificate");
    // The parser's own error may quote a line of the key.
    let key = PrivateKeyDer::from_pem_slice(&read(key_file)?)
        .map_err(|_| anyhow!("{key_name} holds no PEM private key without a passphrase"))?;
    CertifiedKey::from_der(chain, key, &ciphers()).with_context(|| {
        format!("{key_name} is not the key of the first certificate in {chain_name}")
    })
}

/// A renewal writes two files, so a pair that doesn't match is waited out.
fn reload(chain: &Path, key: &Path, current: &Current) -> ! {
    let mut complaint = String::new();
    loop {
        std::thread::sleep(RELOAD_INTERVAL);
        match load(chain, key) {
            Ok(loaded) => {
                complaint.clear();
                let mut current = current.0.write().expect("a panic ends the process");
                if loaded.cert != current.cert {
                    *current = Arc::new(loaded);
                    tracing::info!(file = %chain.display(), "now serving a new certificate");
                }
            }
            Err(error) if format!("{error:#}") == complaint => {}
            Err(error) => {
                complaint = format!("{error:#}");
                tracing::warn!(cause = complaint, "still serving the earlier certificate");
            }
        }
    }
}
