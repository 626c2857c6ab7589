package main

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"math/big"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"
)

// A server is both an endpoint and a proxy. It listens on loopback and never makes a connection.
type server struct {
	address   string
	key       *ecdsa.PrivateKey
	authority *x509.Certificate
	tunnels   tunnels

	lock      sync.Mutex
	tape      *tape
	unmatched string
}

// tunnels is a listener for the connections that clients have opened through the proxy.
type tunnels chan net.Conn

func (t tunnels) Accept() (net.Conn, error) { return <-t, nil }
func (t tunnels) Close() error              { return nil }
func (t tunnels) Addr() net.Addr            { return &net.TCPAddr{} }

func listen() (*server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &server{address: listener.Addr().String(), tunnels: make(tunnels), tape: newTape(nil)}
	if s.key, err = ecdsa.GenerateKey(elliptic.P256(), rand.Reader); err != nil {
		return nil, err
	}
	if s.authority, err = s.certify(""); err != nil {
		return nil, err
	}
	// A client that does not trust the authority fails its handshake, as it should.
	serving := &http.Server{Handler: s, ErrorLog: log.New(io.Discard, "", 0)}
	go serving.Serve(listener)
	go serving.Serve(s.tunnels)
	return s, nil
}

// certify makes a certificate for a host, or with no host that of the authority.
func (s *server) certify(host string) (*x509.Certificate, error) {
	now := time.Now()
	template := &x509.Certificate{
		SerialNumber:          big.NewInt(now.UnixNano()),
		Subject:               pkix.Name{CommonName: "repro " + host},
		NotBefore:             now.Add(-time.Hour),
		NotAfter:              now.Add(24 * time.Hour),
		BasicConstraintsValid: true,
	}
	parent := s.authority
	if host == "" {
		template.IsCA, template.KeyUsage, parent = true, x509.KeyUsageCertSign, template
	} else {
		template.DNSNames, template.ExtKeyUsage = []string{host}, []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}
	}
	encoded, err := x509.CreateCertificate(rand.Reader, template, parent, s.key.Public(), s.key)
	if err != nil {
		return nil, err
	}
	return x509.ParseCertificate(encoded)
}

func (s *server) authorityPEM() string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.authority.Raw}))
}

// endpoint stands for the start of any recorded URL.
func (s *server) endpoint() string {
	return "http://" + s.address + endpointPath
}

func (s *server) begin(exchanges []exchange) {
	s.lock.Lock()
	defer s.lock.Unlock()
	s.tape, s.unmatched = newTape(exchanges), ""
}

// missed is the step's first request for which there was no reply.
func (s *server) missed() string {
	s.lock.Lock()
	defer s.lock.Unlock()
	return s.unmatched
}

func (s *server) ServeHTTP(writer http.ResponseWriter, request *http.Request) {
	if request.Method == http.MethodConnect {
		s.tunnel(writer, request.URL.Hostname())
		return
	}
	body, _ := io.ReadAll(request.Body)
	isDirect := request.Host == s.address
	s.lock.Lock()
	found, isFound := s.tape.play(request, string(body), isDirect)
	if !isFound && s.unmatched == "" {
		s.unmatched = request.Method + " " + request.Host + request.URL.Path
	}
	s.lock.Unlock()
	switch {
	case !isFound:
		// 400 is the one status that no client retries.
		http.Error(writer, `{"message": "repro has no reply for this request"}`, http.StatusBadRequest)
		return
	case found.Status == 0:
		panic(http.ErrAbortHandler)
	}
	for _, header := range found.Headers {
		name, value := header[0], header[1]
		if parts := strings.SplitN(value, "/", 4); isDirect && name == "location" && len(parts) == 4 && parts[0] == "https:" {
			value = s.endpoint() + "/" + parts[3]
		}
		writer.Header().Add(name, value)
	}
	if found.Cut {
		writer.Header().Set("Content-Length", fmt.Sprint(len(found.content())+1))
	}
	writer.WriteHeader(found.Status)
	_, _ = writer.Write(found.content())
}

// tunnel takes the place of the host that a client asks its proxy for.
func (s *server) tunnel(writer http.ResponseWriter, host string) {
	certificate, err := s.certify(host)
	if err != nil {
		http.Error(writer, err.Error(), http.StatusBadRequest)
		return
	}
	connection, _, err := http.NewResponseController(writer).Hijack()
	if err != nil {
		return
	}
	_, _ = io.WriteString(connection, "HTTP/1.1 200 OK\r\n\r\n")
	own := tls.Certificate{Certificate: [][]byte{certificate.Raw}, PrivateKey: s.key}
	s.tunnels <- tls.Server(connection, &tls.Config{Certificates: []tls.Certificate{own}})
}
