//! The TCP sockets under links.

use super::link::{PATIENCE, within};
use std::io;
use std::net::{IpAddr, SocketAddr};
use tokio::net::{TcpSocket, TcpStream};

/// With `narrow`, both ends keep their segments as short as the datagrams that get through.
pub async fn connect(from: IpAddr, to: SocketAddr, narrow: bool) -> io::Result<TcpStream> {
    let socket = if to.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.bind((from, 0).into())?;
    if narrow {
        #[cfg(unix)]
        socket2::SockRef::from(&socket).set_tcp_mss(crate::pieces::SHORT_DATAGRAM as u32)?;
    }
    let socket = within(PATIENCE, socket.connect(to)).await?;
    tune(&socket)?;
    Ok(socket)
}

pub fn tune(socket: &TcpStream) -> io::Result<()> {
    // The kernel would otherwise take megabytes at once. On a slow link, whatever is written next
    // would wait behind them, and an acknowledgement would seem overdue. Not every kernel can.
    #[cfg(target_os = "linux")]
    let _ = socket2::SockRef::from(socket).set_tcp_notsent_lowat(32 << 10);
    socket.set_nodelay(true)
}

/// Whether the other end has hung up on an idle link.
pub fn is_closed(socket: &TcpStream) -> bool {
    !socket.try_read(&mut [0]).is_err_and(|error| error.kind() == io::ErrorKind::WouldBlock)
}
