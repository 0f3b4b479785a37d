package config_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/hookgauge/hookgauge/fixtures/testkit"
	"github.com/hookgauge/hookgauge/harness/config"
)

func TestPrivateCAAndClientCertificate(t *testing.T) {
	g := NewWithT(t)
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert}
	server.StartTLS()
	defer server.Close()
	key, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	g.Expect(err).NotTo(HaveOccurred())
	savedOnWindows := func(kind string, der []byte) string {
		return testkit.File(t, "file.pem", "\uFEFF"+strings.ReplaceAll(string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})), "\n", "\r\n"))
	}
	certFile, keyFile := savedOnWindows("CERTIFICATE", server.Certificate().Raw), savedOnWindows("PRIVATE KEY", key)
	get := func(files config.TLS) error {
		settings, err := files.TLSConfig()
		if err != nil {
			return err
		}
		resp, err := (&http.Client{Transport: &http.Transport{TLSClientConfig: settings}}).Get(server.URL)
		if err != nil {
			return err
		}
		return resp.Body.Close()
	}

	g.Expect(get(config.TLS{CAFile: certFile, ClientCert: certFile, ClientKey: keyFile})).To(Succeed())
	g.Expect(get(config.TLS{CAFile: certFile})).NotTo(Succeed())
	g.Expect(get(config.TLS{ClientCert: certFile, ClientKey: keyFile})).To(MatchError(ContainSubstring("unknown authority")))
	g.Expect(get(config.TLS{CAFile: keyFile})).To(MatchError(ContainSubstring("holds no PEM certificate")))
}
