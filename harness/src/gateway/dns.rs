//! The sandbox's DNS server. Every name leads to the gateway, so that a request for an unknown host is
//! reported by name. Only a deleted cluster's name does not resolve.

use std::sync::Arc;

use hickory_proto::op::{Message, ResponseCode};
use hickory_proto::rr::rdata::A;
use hickory_proto::rr::{RData, Record, RecordType};
use tokio::net::UdpSocket;

use super::{ADDRESS, Gateway};
use crate::trace::Decoy;

pub(super) fn serve(gateway: &Arc<Gateway>) -> std::io::Result<()> {
    let socket = std::net::UdpSocket::bind("127.0.0.53:53")?;
    socket.set_nonblocking(true)?;
    let (socket, gateway) = (UdpSocket::from_std(socket)?, gateway.clone());
    tokio::spawn(async move {
        let mut packet = [0; 1500];
        while let Ok((length, client)) = socket.recv_from(&mut packet).await {
            if let Some(answer) = answer(&gateway, &packet[..length]) {
                let _ = socket.send_to(&answer, client).await;
            }
        }
    });
    Ok(())
}

fn answer(gateway: &Gateway, packet: &[u8]) -> Option<Vec<u8>> {
    let asked = Message::from_vec(packet).ok()?;
    let query = asked.queries.first()?;
    let mut answer = Message::response(asked.metadata.id, asked.metadata.op_code);
    answer.metadata.recursion_available = true;
    answer.add_query(query.clone());
    let name = query.name.to_ascii();
    let host = name.trim_end_matches('.');
    let wants_address = query.query_type == RecordType::A;
    if gateway.state().backends.is_deleted(host) {
        answer.metadata.response_code = ResponseCode::NXDomain;
        if wants_address {
            gateway.record_dial(Decoy::Deleted, host.into());
        }
    } else if wants_address {
        answer.add_answer(Record::from_rdata(query.name.clone(), 0, RData::A(A(ADDRESS))));
    }
    answer.to_vec().ok()
}
