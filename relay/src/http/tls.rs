//! TLS from certificate files, which are read again whenever they change.
//!
//! Whatever would keep browsers from accepting them, and can be seen from here, is said by name.

use super::origin::MACHINE_NAMES;
use anyhow::{Context, Result, anyhow, bail, ensure};
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime, pem::PemObject};
use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;
use rustls::{InconsistentKeys, ServerConfig, crypto::CryptoProvider};
use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::sync::{Arc, RwLock};
use std::time::Duration;
use tokio_rustls::TlsAcceptor;
use webpki::{EndEntityCert, KeyUsage};

/// How a key names the curve P-521, which browsers don't accept either.
const P521_OID: [u8; 7] = [0x06, 0x05, 0x2b, 0x81, 0x04, 0x00, 0x23];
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

pub struct Tls {
    pub acceptor: TlsAcceptor,
    /// The one that the relay started with.
    certificate: CertificateDer<'static>,
}

impl TlsFlags {
    /// `None` for plain http. A certificate that is out of date is no reason to keep a relay from
    /// its cluster, and its renewal needs no restart, so that is only logged.
    pub fn load(self) -> Result<Option<Tls>> {
        let Some((chain, key)) = self.tls_cert.zip(self.tls_key) else { return Ok(None) };
        let loaded = load(&chain, &key)?;
        let certificate = loaded.cert[0].clone();
        let current = Arc::new(Current(RwLock::new(Arc::new(loaded))));
        let config = ServerConfig::builder_with_provider(ciphers().into())
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_cert_resolver(current.clone());
        let mut watch = Watch { chain, key, current, complaint: None };
        watch.look();
        std::thread::Builder::new().name("certificate".into()).spawn(move || {
            loop {
                std::thread::sleep(RELOAD_INTERVAL);
                watch.look();
            }
        })?;
        Ok(Some(Tls { acceptor: Arc::new(config).into(), certificate }))
    }
}

impl Tls {
    pub fn covers(&self, address: IpAddr) -> bool {
        self.is_valid_for(&ServerName::from(address))
    }

    /// The name in the certificate that is this relay's, if that can be told. A whole cluster may
    /// share a certificate, so of several names it takes only one like the relay's or the machine's.
    pub fn own_name(&self, relay: &str) -> Option<String> {
        let certificate = EndEntityCert::try_from(&self.certificate).ok()?;
        let listed = certificate.valid_dns_names().filter(|name| !name.starts_with('*'));
        let listed: Vec<_> = listed.filter(|&name| name != "localhost").collect();
        let like = |own: &str| {
            let is_like = |name: &&&str| {
                [name, name.split('.').next().unwrap_or(name)]
                    .iter()
                    .any(|name| name.eq_ignore_ascii_case(own))
            };
            listed.iter().find(is_like).copied()
        };
        let is_covered = |name: &&str| {
            *name != "localhost"
                && ServerName::try_from(*name).is_ok_and(|name| self.is_valid_for(&name))
        };
        let machine = || MACHINE_NAMES.iter().map(String::as_str);
        let only = listed.first().copied().filter(|_| listed.len() == 1);
        let own = like(relay).or_else(|| machine().find(is_covered));
        own.or_else(|| machine().find_map(like)).or(only).map(Into::into)
    }

    fn is_valid_for(&self, name: &ServerName) -> bool {
        EndEntityCert::try_from(&self.certificate)
            .is_ok_and(|certificate| certificate.verify_is_valid_for_subject_name(name).is_ok())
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
    let is_p521 = key.secret_der().windows(P521_OID.len()).any(|bytes| bytes == P521_OID);
    let key = ciphers().key_provider.load_private_key(key).map_err(|_| {
        anyhow!(
            "{key_name} holds {}, which is not supported\n  Get a certificate for an ECDSA P-256 \
             or P-384 key, or an RSA key of 2048 to 4096 bits.",
            if is_p521 { "a P-521 key" } else { "a kind or size of key" }
        )
    })?;
    let certified = CertifiedKey::new(chain, key);
    match certified.keys_match() {
        Ok(()) | Err(rustls::Error::InconsistentKeys(InconsistentKeys::Unknown)) => Ok(certified),
        Err(rustls::Error::InconsistentKeys(_)) => {
            bail!("{key_name} is not the key of the first certificate in {chain_name}")
        }
        Err(error) => bail!(
            "the first certificate in {chain_name} can't be used: {error}\n  It must be an X.509 \
             version 3 certificate that lists the relay's name as a subject alternative name."
        ),
    }
}

/// What is wrong with the dates of the relay's own certificate just now, with the remedy.
fn date_problem(certified: &CertifiedKey) -> Option<String> {
    let date = |time: UnixTime| {
        chrono::DateTime::from_timestamp(time.as_secs() as i64, 0).unwrap_or_default()
    };
    let certificate = EndEntityCert::try_from(certified.cert.first()?).ok()?;
    // With no authority to trust this always fails, but it looks at the dates first.
    let usage = KeyUsage::server_auth();
    match certificate.verify_for_usage(&[], &[], &[], UnixTime::now(), usage, None, None).err()? {
        webpki::Error::CertExpired { not_after, .. } => {
            Some(format!("expired at {}. Renew it", date(not_after)))
        }
        webpki::Error::CertNotValidYet { not_before, .. } => {
            Some(format!("is not valid until {}. Check this machine's clock", date(not_before)))
        }
        _ => None,
    }
}

/// Keeps the best certificate that the files have held in service, and says each problem once.
struct Watch {
    chain: PathBuf,
    key: PathBuf,
    current: Arc<Current>,
    complaint: Option<String>,
}

impl Watch {
    fn look(&mut self) {
        let earlier = self.renew().err();
        let earlier =
            earlier.map(|error| format!("still serving the earlier certificate: {error:#}"));
        let dates = date_problem(&self.serving()).map(|problem| {
            format!(
                "browsers will refuse the certificate from {}: it {problem}",
                self.chain.display()
            )
        });
        let complaint = [dates, earlier].into_iter().flatten().reduce(|a, b| format!("{a}; {b}"));
        if complaint != self.complaint {
            complaint.iter().for_each(|complaint| tracing::warn!("{complaint}"));
            self.complaint = complaint;
        }
    }

    fn serving(&self) -> Arc<CertifiedKey> {
        self.current.0.read().expect("a panic ends the process").clone()
    }

    /// A renewal writes two files, so a pair that doesn't match is waited out.
    fn renew(&self) -> Result<()> {
        let (loaded, serving) = (load(&self.chain, &self.key)?, self.serving());
        if loaded.cert == serving.cert {
            return Ok(());
        }
        if let (Some(problem), None) = (date_problem(&loaded), date_problem(&serving)) {
            bail!("the one in {} {problem}", self.chain.display());
        }
        *self.current.0.write().expect("a panic ends the process") = Arc::new(loaded);
        tracing::info!(file = %self.chain.display(), "now serving a new certificate");
        Ok(())
    }
}
