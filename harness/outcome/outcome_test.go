package outcome_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/hookgauge/hookgauge/harness/outcome"
)

var (
	now   = time.Date(2030, 5, 1, 12, 0, 0, 0, time.UTC)
	steps = []outcome.Step{{Type: "sub.created"}, {Type: "invoice.paid", Payment: true}, {Type: "sub.deleted"}}
)

// snapshot reads rows such as "accounts/1 customer=CUS credits=100; mail/1 Welcome". CUS, EVT and KEY differ by play.
func snapshot(play int, written string) outcome.Snapshot {
	fresh := strings.NewReplacer("CUS", fmt.Sprint("cus_Fresh", play), "EVT", fmt.Sprint("evt_Fresh", play), "KEY", fmt.Sprintf("k%dx9f8e7d6c5b4", play), "NTH", fmt.Sprint(100+play))
	var rows []outcome.Row
	for row := range strings.SplitSeq(fresh.Replace(written), ";") {
		fields := strings.Fields(row)
		if len(fields) == 0 {
			continue
		}
		table, key, _ := strings.Cut(fields[0], "/")
		if table == "mail" {
			rows = append(rows, outcome.Made(outcome.Mail, key, strings.Join(fields[1:], " ")))
			continue
		}
		cells := map[string]string{"id": fmt.Sprint(key, play)}
		for _, cell := range fields[1:] {
			name, value, _ := strings.Cut(cell, "=")
			cells[name] = value
		}
		rows = append(rows, outcome.Row{Table: table, Key: key, Cells: cells, Keys: []string{"id"}})
	}
	cast := outcome.Cast{Values: []string{fresh.Replace("CUS")}, Events: []string{fresh.Replace("EVT")}, Types: []string{"sub.created", "invoice.paid", "sub.deleted"}, Now: now}
	return outcome.Take(cast, rows)
}

func play(n int, after ...string) []outcome.Snapshot {
	snapshots := []outcome.Snapshot{{}}
	for _, written := range after {
		snapshots = append(snapshots, snapshot(n, written))
	}
	return snapshots
}

func learn(books outcome.Books, after ...string) *outcome.Clean {
	return outcome.Learn(books, steps[:len(after)], play(1, after...), play(2, after...))
}

func verdict(findings []outcome.Finding) string {
	switch {
	case outcome.Certain(findings):
		return "fails"
	case len(findings) > 0:
		return "warns"
	default:
		return "passes"
	}
}

func TestADuplicateIsJudgedByBusinessAlone(t *testing.T) {
	const account = "accounts/1 customer=CUS credits=100"
	for name, c := range map[string]struct{ clean, got, want string }{
		"an amount doubled":       {account, "accounts/1 customer=CUS credits=200", "fails"},
		"a row doubled":           {"builds/1 of=CUS", "builds/1 of=CUS; builds/2 of=CUS", "fails"},
		"a row lost":              {account + "; seats/1 of=CUS", account, "fails"},
		"a mail doubled":          {"mail/1 Receipt NTH", "mail/1 Receipt NTH; mail/2 Receipt NTH", "fails"},
		"a period extended twice": {"plans/1 of=CUS ends=2030-06-01", "plans/1 of=CUS ends=2030-07-01", "fails"},
		"a log with amounts":      {"credit_log/1 of=CUS amount=5", "credit_log/1 of=CUS amount=5; credit_log/2 of=CUS amount=5", "fails"},
		"an amount inside JSON":   {`docs/1 of=CUS data={"credits":5}`, `docs/1 of=CUS data={"credits":10}`, "fails"},
		"an unnamed counter":      {"stats/1 of=CUS n=1", "stats/1 of=CUS n=2", "warns"},
		"a delivery log":          {account + "; webhook_log/1 e=EVT", account + "; webhook_log/1 e=EVT; webhook_log/2 e=EVT", "passes"},
		"a log of any name":       {account + "; zz/1 e=EVT t=sub.created", account + "; zz/1 e=EVT t=sub.created; zz/2 e=EVT t=sub.created", "passes"},
		"a table of duplicates":   {account, account + "; repeats/1 e=EVT", "passes"},
		"a version":               {account + " lockVersion=1", account + " lockVersion=2", "passes"},
		"a time":                  {account + " touched=2030-05-01T12:00:00Z", account + " touched=2030-05-01T21:00:09+09:00", "passes"},
		"the time of a price":     {account + " price.created=1903867200", account + " price.created=1903867222", "passes"},
		"the day of a payment":    {account + " date_paid=1903867200", account + " date_paid=1903867222", "passes"},
		"a person in charge":      {account + " manager=ana shard=1", account + " manager=cy shard=0", "warns"},
		"a plan that was not set": {account + " plan=gold", account + " plan=free", "fails"},
		"values that are made up": {account + " licence=KEY invoice_no=NTH", account + " licence=KEY invoice_no=NTH", "passes"},
	} {
		clean := learn(outcome.Books{}, c.clean)
		NewWithT(t).Expect(clean.Unsteady).To(BeEmpty(), name)
		NewWithT(t).Expect(verdict(clean.Repeated(1, snapshot(3, c.got)))).To(Equal(c.want), name)
	}
}

func TestTheOwnerAndTheProbeNameBookkeeping(t *testing.T) {
	const clean, got = "accounts/1 of=CUS credits=1 hits=7; notes/1 of=CUS", "accounts/1 of=CUS credits=1 hits=14; notes/1 of=CUS; notes/2 of=CUS"
	g := NewWithT(t)
	g.Expect(fmt.Sprint(learn(outcome.Books{}, clean).Repeated(1, snapshot(3, got)))).To(And(ContainSubstring("`ignore: [accounts.hits]`"), ContainSubstring("`ignore: [notes]`")))
	g.Expect(learn(outcome.Books{Ignore: []string{"Accounts.hits", "public.not*"}}, clean).Repeated(1, snapshot(3, got))).To(BeEmpty())
	g.Expect(learn(outcome.Books{Ignore: []string{"*.hits"}, Probe: snapshot(4, "notes/1 of=CUS")}, clean).Repeated(1, snapshot(3, got))).To(BeEmpty())
}

func TestAReorderingMaySkipWhatIsOutOfDateAndDoNoMore(t *testing.T) {
	const ledger = "; ledger/1 of=CUS amount=100"
	clean := learn(outcome.Books{},
		"subs/1 of=CUS status=new; mail/1 Welcome",
		"subs/1 of=CUS status=active; mail/1 Welcome"+ledger,
		"subs/1 of=CUS status=ended previous_status=active; mail/1 Welcome"+ledger)
	for name, c := range map[string]struct{ got, want string }{
		"a skipped mail":       {"subs/1 of=CUS status=ended" + ledger, "passes"},
		"a separate tombstone": {"gone/1 of=CUS" + ledger, "passes"},
		"a stale value":        {"subs/1 of=CUS status=new" + ledger, "fails"},
		"a lost payment":       {"subs/1 of=CUS status=ended", "fails"},
		"a second object":      {"subs/1 of=CUS status=ended; subs/2 of=CUS status=new" + ledger, "fails"},
		"a second mail":        {"subs/1 of=CUS status=ended; mail/1 Welcome; mail/2 Welcome" + ledger, "fails"},
		"a state of its own":   {"subs/1 of=CUS status=unknown" + ledger, "warns"},
	} {
		NewWithT(t).Expect(verdict(clean.Reordered([]bool{true, true, false}, snapshot(3, c.got)))).To(Equal(c.want), name)
	}
	NewWithT(t).Expect(clean.Reordered([]bool{true, true, false}, snapshot(3, "subs/1 of=CUS status=new"+ledger))[0].Text).
		To(Equal(`subs.status is back at "new", as it was before invoice.paid, where a clean play ends with "ended"`))
}

func TestCleanPlaysThatDifferAreNeverLearnt(t *testing.T) {
	for _, other := range []string{"accounts/1 of=CUS credits=0 status=active", "accounts/1 of=CUS credits=100 status=pending", ""} {
		clean := outcome.Learn(outcome.Books{}, steps[:1], play(1, "accounts/1 of=CUS credits=100 status=active"), play(2, other))
		NewWithT(t).Expect(verdict(clean.Unsteady)).To(Equal("fails"), other)
	}
}

func TestStoredWorkIsSeenToWaitOrToHaveFailed(t *testing.T) {
	g, books := NewWithT(t), outcome.Books{}
	g.Expect(books.Waiting(snapshot(1, "inbox/1 e=EVT state=pending"))).To(Equal("inbox"))
	g.Expect(books.Waiting(snapshot(1, "inbox/1 e=EVT state=done; orders/1 of=CUS status=pending"))).To(BeEmpty())
	g.Expect(books.Waiting(snapshot(1, "jobs/1 of=CUS attempts=0 run_at=2030-05-04T12:00:00Z"))).To(BeEmpty(), "a reminder for another day")
	g.Expect(books.Failing(snapshot(1, "inbox/1 e=EVT state=dead error=KeyError"), "evt_Fresh1")).To(ContainSubstring("KeyError"))
	g.Expect(books.Failing(snapshot(1, "hook_log/1 e=EVT status=failed; hook_log/2 e=EVT status=ok"), "evt_Fresh1")).To(BeEmpty())
	books.Resting = snapshot(2, "inbox/1 e=EVT processed_at=2030-05-01T12:00:00Z")
	g.Expect(books.Unfinished(snapshot(1, "inbox/1 e=EVT"), "evt_Fresh1")).To(Equal("inbox.processed_at"))
	books.Probe = snapshot(3, "inbox/1 e=EVT")
	g.Expect(books.Unfinished(snapshot(1, "inbox/1 e=EVT"), "evt_Fresh1")).To(BeEmpty())
	g.Expect(books.Failing(snapshot(1, "payments/1 e=EVT status=failed"), "evt_Fresh1")).To(BeEmpty())
}

func TestAPaymentIsGrantedOnceAndOnlyWhenPaid(t *testing.T) {
	g := NewWithT(t)
	both := []outcome.Step{{Payment: true}, {Payment: true}}
	twice := []string{"accounts/1 of=CUS credits=100", "accounts/1 of=CUS credits=200"}
	g.Expect(outcome.Learn(outcome.Books{}, both, play(1, twice...), play(2, twice...)).GrantedTwice(0, 1)).To(Equal("raised accounts.credits by 100"))
	once := []string{twice[0], twice[0] + " plan=pro"}
	g.Expect(outcome.Learn(outcome.Books{}, both, play(1, once...), play(2, once...)).GrantedTwice(0, 1)).To(BeEmpty())

	move := func(after string) outcome.Move {
		return outcome.Move{Before: snapshot(1, "accounts/1 of=CUS credits=0"), After: snapshot(1, after)}
	}
	paid := move(twice[0] + "; orders/1 of=CUS amount=9 status=paid")
	g.Expect(outcome.GrantedUnpaid(outcome.Books{}, paid, move(twice[0]+"; orders/1 of=CUS amount=9 status=unpaid"))).NotTo(BeEmpty())
	g.Expect(outcome.GrantedUnpaid(outcome.Books{}, paid, move("accounts/1 of=CUS credits=0; orders/1 of=CUS amount=9 status=pending"))).To(BeEmpty())
}

func TestTheKeysOfExpect(t *testing.T) {
	tables := []outcome.Table{{Name: "billing.Grant", Columns: []string{"amount", "paid", "note"}}}
	seen := snapshot(1, "billing.Grant/1 amount=1.50 paid=1; mail/1 Hello")
	for key, want := range map[string]string{"grant": "1", "billing.Grant.amount": "1.5", "sum(Grant.amount)": "1.5", "grant.paid": "true", "grant.note": "", "mail": "1"} {
		measure, _, known := outcome.ParseMeasure(key, tables)
		_, holds := measure.Holds(seen, want)
		_, wrong := measure.Holds(seen, "7")
		NewWithT(t).Expect([]bool{known, holds, wrong}).To(Equal([]bool{true, true, false}), key)
	}
	_, _, known := outcome.ParseMeasure("grant.amonut", tables)
	NewWithT(t).Expect(known).To(BeFalse())
}

func TestStoringAnEventIsBusinessOnlyInAnAppThatDoesNothingElse(t *testing.T) {
	for _, stored := range []string{"zz/1 e=EVT t=sub.created", "requests/1 e=EVT text=hello"} {
		NewWithT(t).Expect(learn(outcome.Books{}, stored).Did(0)).To(HaveLen(1), stored)
		NewWithT(t).Expect(learn(outcome.Books{Works: true}, stored).Did(0)).To(BeEmpty(), stored)
	}
}

func TestARunningBalanceChangesPlacesWithItsEvents(t *testing.T) {
	two := []outcome.Step{{Type: "a.paid", Payment: true}, {Type: "b.paid", Payment: true}}
	for name, c := range map[string]struct{ first, both, got, want string }{
		"beside its amount": {
			"ledger/1 of=a delta=100 balance=100", "ledger/1 of=a delta=100 balance=100; ledger/2 of=b delta=500 balance=600",
			"ledger/1 of=b delta=500 balance=500; ledger/2 of=a delta=100 balance=600", "passes",
		},
		"copied from the account": {
			"users/1 credits=100; marks/1 of=a total=100", "users/1 credits=600; marks/1 of=a total=100; marks/2 of=b total=600",
			"users/1 credits=600; marks/1 of=b total=500; marks/2 of=a total=600", "passes",
		},
		"a line's number": {
			"bills/1 of=a unit=1", "bills/1 of=a unit=1; bills/2 of=b unit=2", "bills/1 of=b unit=1; bills/2 of=a unit=2", "passes",
		},
		"an amount that is wrong itself": {
			"ledger/1 of=a delta=100 balance=100", "ledger/1 of=a delta=100 balance=100; ledger/2 of=b delta=500 balance=600",
			"ledger/1 of=b delta=600 balance=600; ledger/2 of=a delta=100 balance=700", "fails",
		},
	} {
		clean := outcome.Learn(outcome.Books{}, two, play(1, c.first, c.both), play(2, c.first, c.both))
		NewWithT(t).Expect(verdict(clean.Reordered([]bool{true, false}, snapshot(3, c.got)))).To(Equal(c.want), name)
	}
}

func TestOnlyAmountsAndCountsOfBusinessAreTotals(t *testing.T) {
	books := outcome.Books{Ignore: []string{"shops.total"}}
	totals := func(n int) outcome.Totals {
		return books.Totals(snapshot(1, strings.ReplaceAll(
			"products/1 stock=N version=N order_id=N; repos/1 merged_count=N event_count=N; shops/1 total=N; webhook_stats/1 total=N", "=N", fmt.Sprint("=", n))).Rows())
	}
	NewWithT(t).Expect(totals(5).Moved(totals(3))).To(Equal([]string{"products.stock -2", "repos.merged_count -2"}))
}

func TestALostEventIsNotTakenForBookkeeping(t *testing.T) {
	findings := learn(outcome.Books{}, "customers/1 of=CUS; notes/1 of=CUS; orders/1 of=CUS amount=5").Repeated(1, snapshot(3, ""))
	NewWithT(t).Expect(findings[0].Table).To(Equal("orders"))
	NewWithT(t).Expect(fmt.Sprint(findings)).NotTo(ContainSubstring("ignore"))
}

func TestARowThatCannotTellPaidFromUnpaidIsAGrant(t *testing.T) {
	for rows, grants := range map[[2]string]bool{
		{"enrollments/1 of=CUS code=KEY", "enrollments/1 of=CUS code=KEY"}:     true,
		{"orders/1 of=CUS settled=1", "orders/1 of=CUS settled=0"}:             false,
		{"orders/1 of=CUS; mail/1 Your download", "orders/1 of=CUS"}:           false,
		{"orders/1 of=CUS status=received", "orders/1 of=CUS status=received"}: false,
		{"customers/1 of=CUS", "customers/1 of=CUS"}:                           false,
	} {
		gave := outcome.TakenForPaid(outcome.Books{}, outcome.Move{After: snapshot(1, rows[0])}, outcome.Move{After: snapshot(2, rows[1])})
		NewWithT(t).Expect(strings.HasPrefix(gave, "added a row")).To(Equal(grants), rows[1])
	}
}

func TestWhereASharedTotalStoodIsNoDifference(t *testing.T) {
	for rows, want := range map[[2]string]string{
		{"moves/1 of=CUS delta=-2 on_hand_after=6", "moves/1 of=CUS delta=-2 on_hand_after=1"}: "passes",
		{"moves/1 of=CUS delta=-2 stock=998", "moves/1 of=CUS delta=-2 stock=994"}:             "passes",
		{"bills/1 of=CUS price=100 total=300", "bills/1 of=CUS price=100 total=200"}:           "fails",
	} {
		NewWithT(t).Expect(verdict(outcome.Learn(outcome.Books{}, steps[:1], play(1, rows[0]), play(2, rows[1])).Unsteady)).To(Equal(want), rows[0])
	}
}

func TestRowsThatCancelOutMayBeSkippedOnlyTogether(t *testing.T) {
	g, two := NewWithT(t), []outcome.Step{{Type: "created"}, {Type: "cancelled"}}
	late := func(first, both, got string) string {
		return verdict(outcome.Learn(outcome.Books{}, two, play(1, first, both), play(2, first, both)).Reordered([]bool{true, false}, snapshot(3, got)))
	}
	g.Expect(late("moves/1 of=CUS delta=2", "moves/1 of=CUS delta=2; moves/2 of=CUS delta=-2", "")).To(Equal("passes"))
	const first, both = "refunds/1 of=CUS amount=30", "refunds/1 of=CUS amount=30; refunds/2 of=CUS amount=40"
	overtaken := outcome.Learn(outcome.Books{}, two, play(1, first, both), play(2, first, both))
	g.Expect(overtaken.Reordered([]bool{false, false}, snapshot(3, "refunds/1 of=CUS amount=70"))).To(BeEmpty(), "the app's workers swapped them")
	const sale = "entries/1 of=CUS amount=9; entries/2 of=CUS amount=-9"
	g.Expect(late(sale, sale+"; entries/3 of=CUS amount=4; entries/4 of=CUS amount=-4", sale)).To(Equal("fails"), "a lost double entry")
}

func TestALogInAnotherLanguageIsBookkeeping(t *testing.T) {
	const account = "konten/1 of=CUS credits=1"
	for first, again := range map[string]string{
		"protokoll/1 e=EVT t=invoice.paid ergebnis=gebucht": "e=EVT t=invoice.paid ergebnis=doppelt",
		"protokoll/1 e=EVT t=invoice.paid":                  "e=EVT t=invoice.paid",
	} {
		both := account + "; " + first + "; " + strings.Replace(first, "/1", "/2", 1)
		clean := learn(outcome.Books{}, "", account+"; "+first, both)
		NewWithT(t).Expect(clean.Repeated(3, snapshot(3, both+"; protokoll/3 "+again))).To(BeEmpty(), first)
	}
}

func TestADocumentIsComparedThoughItNotesItsEvents(t *testing.T) {
	document := func(credits int, bills ...string) string {
		return fmt.Sprintf(`docs/1 data={"credits":%d,"lastEventId":"EVT","applied":["EVT"],"bills":[%s]}`, credits, strings.Join(bills, ","))
	}
	const own, other = `{"id":"CUS","amount":5}`, `{"id":"b-CUS","amount":7}`
	g, clean := NewWithT(t), learn(outcome.Books{}, document(5, own), document(12, own, other))
	g.Expect(verdict(clean.Repeated(1, snapshot(3, document(10, own))))).To(Equal("fails"))
	g.Expect(fmt.Sprint(clean.Repeated(1, snapshot(3, document(5, own, own))))).To(ContainSubstring("docs.data.bills.*+.amount is 5"))
	g.Expect(clean.Reordered([]bool{true, false}, snapshot(3, document(12, other, own)))).To(BeEmpty())
}

func TestEachKeyOfAKeyValueTableIsJudgedApart(t *testing.T) {
	meta := func(refunded string) string {
		return "meta/1 of=CUS meta_key=_token meta_value=KEY; meta/2 of=CUS meta_key=_refunded meta_value=" + refunded
	}
	findings := learn(outcome.Books{}, meta("3.00"), meta("5.00")).Reordered([]bool{true, false}, snapshot(3, meta("3.00")))
	NewWithT(t).Expect(findings).To(HaveExactElements(And(HaveField("Certain", true), HaveField("Text", HavePrefix("meta.meta_value._refunded is back at 3.00")))))
}

func TestAnOldVersionMayBeSkippedAndNotReopened(t *testing.T) {
	const closed, current = " valid_to=2030-05-01 is_current=0", " is_current=1"
	clean := learn(outcome.Books{}, "periods/1 of=CUS status=active"+current, "periods/1 of=CUS status=active"+closed+"; periods/2 of=CUS status=ended"+current)
	for got, want := range map[string]string{
		"periods/1 of=CUS status=ended" + current:                                               "passes",
		"periods/1 of=CUS status=ended" + closed + "; periods/2 of=CUS status=active" + current: "fails",
	} {
		NewWithT(t).Expect(verdict(clean.Reordered([]bool{true, false}, snapshot(3, got)))).To(Equal(want), got)
	}
}
