package signature_test

import (
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/hookgauge/hookgauge/reference/provider"
	"github.com/hookgauge/hookgauge/reference/signature"
)

func Example() {
	scheme := provider.MustLoad("stripe").Signature
	signer, err := signature.NewSigner(scheme, "whsec_old")
	if err != nil {
		log.Fatal(err)
	}
	// During a rotation, the receiver knows both secrets.
	verifier, err := signature.NewVerifier(scheme, "whsec_new", "whsec_old")
	if err != nil {
		log.Fatal(err)
	}

	request, now := &signature.Request{Body: []byte(`{"id":"evt_1"}`)}, time.Now()
	if err := signer.Sign(request, now); err != nil {
		log.Fatal(err)
	}
	fmt.Println(verifier.Verify(request, now))
	fmt.Println(errors.Is(verifier.Verify(request, now.Add(time.Hour)), signature.ErrStale))
	// Output:
	// <nil>
	// true
}

func ExampleScheme_Diagnose() {
	scheme := provider.MustLoad("github").Signature
	signer, err := signature.NewSigner(scheme, "secret\n")
	if err != nil {
		log.Fatal(err)
	}
	request := &signature.Request{Body: []byte("{}")}
	if err := signer.Sign(request, time.Now()); err != nil {
		log.Fatal(err)
	}

	mistake, _ := scheme.Diagnose(request, "secret")
	fmt.Println(mistake.Name)
	// Output: key-trailing-newline
}
