//! Records refused connections. A listener cannot refuse, so this watches for the kernel's resets.

use std::net::{Ipv4Addr, SocketAddrV4};
use std::os::fd::AsRawFd;
use std::sync::Arc;

use libc::{BPF_ABS, BPF_B, BPF_JEQ, BPF_JMP, BPF_LD, BPF_RET, BPF_W, sock_filter, sock_fprog};
use nix::sys::socket::{AddressFamily, SockFlag, SockProtocol, SockType, socket};
use tokio::net::UdpSocket;

use super::{Gateway, POD_ADDRESS};
use crate::trace::Decoy;

/// The kernel's own packets have no IP options, so the TCP header starts here.
const TCP: u32 = 20;
const RST_ACK: u32 = 0x14;
/// Where the kernel starts to hand out ports. provoke knocks at those of its own servers until they are up.
const FIRST_FREE_PORT: u16 = 32768;

pub(super) fn record(gateway: &Arc<Gateway>) -> std::io::Result<()> {
    let flags = SockFlag::SOCK_NONBLOCK | SockFlag::SOCK_CLOEXEC;
    let raw = socket(AddressFamily::Inet, SockType::Raw, flags, SockProtocol::Tcp)?;
    // A reset that answers a SYN, unlike one that ends a connection, has sequence number 0.
    let op = |code: u32, jf, k| sock_filter { code: code as u16, jt: 0, jf, k };
    let mut filter = [
        op(BPF_LD | BPF_B | BPF_ABS, 0, TCP + 13),
        op(BPF_JMP | BPF_JEQ, 3, RST_ACK),
        op(BPF_LD | BPF_W | BPF_ABS, 0, TCP + 4),
        op(BPF_JMP | BPF_JEQ, 1, 0),
        op(BPF_RET, 0, 40),
        op(BPF_RET, 0, 0),
    ];
    let program = sock_fprog { len: filter.len() as u16, filter: filter.as_mut_ptr() };
    let (value, size) = ((&raw const program).cast(), size_of_val(&program) as u32);
    // SAFETY: `program` and the filter that it points to outlive the call, which copies them.
    if unsafe { libc::setsockopt(raw.as_raw_fd(), libc::SOL_SOCKET, libc::SO_ATTACH_FILTER, value, size) }
        != 0
    {
        return Err(std::io::Error::last_os_error());
    }
    let (packets, gateway) = (UdpSocket::from_std(raw.into())?, gateway.clone());
    tokio::spawn(async move {
        let mut packet = [0; 40];
        while packets.recv(&mut packet).await.is_ok() {
            let ip = Ipv4Addr::new(packet[12], packet[13], packet[14], packet[15]);
            let port = u16::from_be_bytes([packet[20], packet[21]]);
            let place = match ip {
                Ipv4Addr::LOCALHOST if port < FIRST_FREE_PORT => Decoy::Localhost,
                POD_ADDRESS => Decoy::Pod,
                _ if gateway.state().backends.is_deleted(&ip.to_string()) => Decoy::Deleted,
                _ => continue,
            };
            gateway.record_dial(place, SocketAddrV4::new(ip, port).to_string());
        }
    });
    Ok(())
}
