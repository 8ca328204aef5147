// The TLS port, with certificates made by Go's library.

package daemon

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"

	pb "grotto/tests/daemon/cuzkpb"
)

const testToken = "a-token-only-for-these-tests"

type certified struct {
	certificate       *x509.Certificate
	key               *ecdsa.PrivateKey
	certPath, keyPath string
}

// certify makes a certificate for 127.0.0.1, or with no issuer an authority.
func certify(t *testing.T, name string, issuer *certified, lifeLeft time.Duration) *certified {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	check(t, err)
	made := &certified{key: key, certificate: &x509.Certificate{
		Subject:   pkix.Name{CommonName: name},
		NotBefore: time.Now().Add(-24 * time.Hour), NotAfter: time.Now().Add(lifeLeft),
		IsCA: issuer == nil, BasicConstraintsValid: true,
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
	}}
	if issuer == nil {
		issuer = made
	}
	der, err := x509.CreateCertificate(rand.Reader, made.certificate, issuer.certificate, key.Public(), issuer.key)
	check(t, err)
	made.certificate, err = x509.ParseCertificate(der)
	check(t, err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	check(t, err)
	made.certPath = tempFile(t, name+".crt", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})))
	made.keyPath = tempFile(t, name+".key", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER})))
	return made
}

func tlsSection(address, certPath, keyPath, callers string) string {
	return fmt.Sprintf("[tls]\nlisten = %q\ncert = %q\nkey = %q\n%s", address, certPath, keyPath, callers)
}

type tlsDaemon struct {
	*daemon
	authority  *certified
	tlsAddress string
}

// serveTLS takes the lines that come before the tls section, and those that end it.
func serveTLS(t *testing.T, authority *certified, before, callers string) tlsDaemon {
	t.Helper()
	server := certify(t, "daemon", authority, time.Hour)
	d := serve(t, before+tlsSection("127.0.0.1:0", server.certPath, server.keyPath, callers))
	return tlsDaemon{d, authority, d.awaitLog(t, `TLS clients are served on ([\d.:]+)`)[1]}
}

type bearerToken string

func (b bearerToken) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	return map[string]string{"authorization": "Bearer " + string(b)}, nil
}

func (bearerToken) RequireTransportSecurity() bool { return true }

// dialAs may be given no certificate, and an empty token.
func (d tlsDaemon) dialAs(t *testing.T, who *certified, token string) *client {
	config := &tls.Config{RootCAs: x509.NewCertPool()}
	config.RootCAs.AddCert(d.authority.certificate)
	if who != nil {
		// Go would otherwise hold back a certificate from an authority that the daemon did not name.
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
			return &tls.Certificate{Certificate: [][]byte{who.certificate.Raw}, PrivateKey: who.key}, nil
		}
	}
	options := []grpc.DialOption{grpc.WithTransportCredentials(credentials.NewTLS(config))}
	if token != "" {
		options = append(options, grpc.WithPerRPCCredentials(bearerToken(token)))
	}
	return dialWith(t, d.tlsAddress, options...)
}

func TestTLSWithClientCertificates(t *testing.T) {
	authority := certify(t, "authority", nil, time.Hour)
	d := serveTLS(t, authority, "daemon.allow = ['127.0.0.2']\n", fmt.Sprintf("client_ca = %q", authority.certPath))

	t.Run("serves a known client, from any address", func(t *testing.T) {
		known := d.dialAs(t, certify(t, "known", authority, time.Hour), "")
		known.wantEachService(t, codes.OK)
		r := sample(t, "wpost-2k", "")
		wantProof(t, r, known.prove(t, r))
	})

	t.Run("still serves Curio in plaintext", func(t *testing.T) {
		dialFrom(t, "127.0.0.2", d.address).wantEachService(t, codes.OK)
	})

	for name, stranger := range map[string]*client{
		"no certificate":    d.dialAs(t, nil, ""),
		"another authority": d.dialAs(t, certify(t, "other", certify(t, "authority", nil, time.Hour), time.Hour), ""),
		"an expired one":    d.dialAs(t, certify(t, "expired", authority, -time.Hour), ""),
		"plaintext":         dial(t, d.tlsAddress),
	} {
		t.Run("refuses "+name, func(t *testing.T) { stranger.wantEachService(t, codes.Unavailable) })
	}

	t.Run("logs why, but not for every stranger", func(t *testing.T) {
		const strangers = 50
		for range strangers {
			dial(t, d.tlsAddress).wantEachService(t, codes.Unavailable)
		}
		d.awaitLog(t, `(?i)handshake`)
		wantEqual(t, "few are logged", strings.Count(d.log(t), "gRPC: ") < strangers/2, true)
	})
}

func TestTLSWithAToken(t *testing.T) {
	tokenFile := tempFile(t, "token", "\uFEFF"+testToken+"\r\n")
	d := serveTLS(t, certify(t, "authority", nil, time.Hour), "", fmt.Sprintf("token_file = %q", tokenFile))
	d.dialAs(t, nil, testToken).wantEachService(t, codes.OK)

	for _, token := range []string{"", testToken[:len(testToken)-1], testToken + "x", strings.ToUpper(testToken)} {
		stranger := d.dialAs(t, nil, token)
		for service, err := range stranger.tryEachService(t) {
			if service == "health" {
				check(t, err)
			} else {
				wantCode(t, err, codes.Unauthenticated, "token")
			}
		}
		_, err := stranger.SubmitProof(patient(t), &request{ProofKind: pb.ProofKind_WINNING_POST, RequestId: "stranger"})
		wantCode(t, err, codes.Unauthenticated)
	}
	before := d.procStatus(t, "VmHWM")
	check(t, d.dialAs(t, nil, "").send(patient(t), "/grpc.health.v1.Health/Check", make([]byte, 200*mebibyte)))
	d.wantAtMost(t, "VmHWM", before+32)

	_, err := d.AwaitProof(patient(t), &pb.AwaitProofRequest{JobId: "stranger"})
	wantCode(t, err, codes.NotFound)
	wantEqual(t, "denials", d.metric(t, `grotto_access_denied_total{reason="token"}`), 16)
	wantEqual(t, "the log has the token", strings.Contains(d.log(t), testToken[:10]), false)
}

func TestOurOwnClientsOverTLS(t *testing.T) {
	authority := certify(t, "authority", nil, time.Hour)
	tokenFile := tempFile(t, "token", testToken+"\n")
	d := serveTLS(t, authority, "", fmt.Sprintf("client_ca = %q\ntoken_file = %q", authority.certPath, tokenFile))
	known := certify(t, "known", authority, time.Hour)
	var (
		address     = "--addr https://" + d.tlsAddress
		trust       = " --tls-ca " + authority.certPath
		certificate = " --tls-cert " + known.certPath + " --tls-key " + known.keyPath
		token       = " --token-file " + tokenFile
	)

	for _, tool := range []string{"status ", "timeline ", "bench single -t wpost --size 2k "} {
		succeed(t, command(t, grotto, strings.Fields(tool+address+trust+certificate+token)...))
	}
	wantEqual(t, "proofs", d.status(t).TotalProofsCompleted, 1)

	p := startProcessor(t, "snap_prove", strings.Fields(address+trust+certificate+token)...)
	task := snapTask(sample(t, "snap-2k", ""))
	task["comm_r_new"] = task["comm_r_old"]
	p.send(t, 1, task)
	p.wantRefusal(t, 1, "invalid input")
	wantEqual(t, "failures that reached the daemon", d.status(t).TotalProofsFailed, 1)
	check(t, p.tasks.Close())
	p.wantExit(t)

	otherTrust := " --tls-ca " + certify(t, "other", nil, time.Hour).certPath
	for flags, message := range map[string]string{
		address + trust + certificate:                     "the token is missing or wrong",
		address + trust + token:                           "grotto: https://" + d.tlsAddress,
		address + otherTrust + certificate + token:        "certificate verify failed",
		address + trust + " --tls-cert " + known.certPath: "--tls-cert and --tls-key go together",
		"--addr " + d.address + token:                     "need an https:// address",
	} {
		wantText(t, fail(t, command(t, grotto, strings.Fields("status "+flags)...)).stderr, message)
	}
}

func TestBadTLSSettingsStopStartUpNamingTheCause(t *testing.T) {
	server, other := certify(t, "daemon", nil, time.Hour), certify(t, "other", nil, time.Hour)
	callers := fmt.Sprintf("client_ca = %q", server.certPath)
	short := tempFile(t, "token", "short\n")
	taken := serve(t, "").address
	const free = "127.0.0.1:0"

	for config, message := range map[string]string{
		tlsSection(free, server.certPath+".absent", server.keyPath, callers):                     "tls.cert: " + server.certPath + ".absent",
		tlsSection(free, server.keyPath, server.keyPath, callers):                                "tls.cert: " + server.keyPath + ": it holds no certificate",
		tlsSection(free, server.certPath, server.certPath, callers):                              "tls.key: " + server.certPath + ": it holds no unencrypted private key",
		tlsSection(free, server.certPath, other.keyPath, callers):                                "tls.key: " + other.keyPath + ": it is not the certificate's key",
		tlsSection(free, server.certPath, server.keyPath, fmt.Sprintf("client_ca = %q", short)):  "tls.client_ca: " + short,
		tlsSection(free, server.certPath, server.keyPath, fmt.Sprintf("token_file = %q", short)): "tls.token_file: " + short + ": a token must be 16",
		tlsSection(taken, server.certPath, server.keyPath, callers):                              "cannot listen on " + taken,
	} {
		wantText(t, fail(t, serveCommand(t, free, config)).stderr, message)
	}
}
