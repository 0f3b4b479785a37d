package outcome

import (
	"regexp"
	"strings"
	"sync"
	"unicode"
)

// Snake spells a name such as CreditGrant or owner-id in lower case, with underscores between its words.
func Snake(name string) string {
	var out strings.Builder
	var last rune
	for _, r := range name {
		switch {
		case unicode.IsUpper(r) && (unicode.IsLower(last) || unicode.IsDigit(last)):
			out.WriteByte('_')
		case !unicode.IsLetter(r) && !unicode.IsDigit(r):
			r = '_'
		}
		out.WriteRune(unicode.ToLower(r))
		last = r
	}
	return out.String()
}

// words matches a name that has one of the alternatives as whole words, in the singular or the plural.
func words(alternatives string) func(name string) bool {
	pattern := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(^|_)(` + alternatives + `)(e?s)?(_|$)`) })
	var known sync.Map
	return func(name string) bool {
		if matched, ok := known.Load(name); ok {
			return matched == true
		}
		matched := pattern().MatchString(Snake(name))
		known.Store(name, matched)
		return matched
	}
}

// What the name of a table suggests.
var (
	namesALog = words(`log|audit|auditlog|logentry|trail|trace|heartbeat|webhook|webhookevent|hook|inbox|inbound|dedup\w*|` +
		`idempotenc[ey]|processed|seen|handled|lock|lease|metric|analytic|telemetry|cache|migration|version|revision`)
	// namesEvents may also be a business of its own, such as a shop's deliveries.
	namesEvents = words(`event|stripeevent|delivery|deliverie|attempt|receipt|request|message|incoming|received|journal|history|activity|activitie`)
	namesAQueue = words(`job|queue|task|taskresult|outbox|pgboss|oban|graphile_worker|procrastinate|celery|dlq|dead_?letter|parked|deferred|todo|spool|backlog`)
	namesAParty = words(`customer|user|account|contact|member|buyer|client|team|organi[sz]ation|profile|session|checkout`)
	namesDead   = words(`dlq|dead|dead_?letter|failed_job|failed_execution|failed_event|poison`)
)

// What the name of a column suggests.
var (
	namesAnAmount = words(`amount|balance|credit|cent|total|price|quantity|qty|point|token|coin|seat|stock|inventory|delta|refunded|` +
		`revenue|gross|net|ltv|lifetime_value|mrr|earned|earning|spend|cost|charged|fee|sum|quota|minute|unit|paid|granted|spent|debit|gem|on_hand`)
	namesAGrant = words(`balance|credit|point|token|coin|seat|quota|granted|gem`)
	// namesAStanding is where a total stood at some moment.
	namesAStanding = words(`after|before|running|remaining|left|opening|closing|resulting|new|balance`)
	namesACount    = words(`count|num|number_of|times|purchase|order|payment|sale|star|build|vote`)
	// namesUpkeep is about the handling of events, and not about what they say.
	namesUpkeep = words(`version|revision|rev|etag|attempt|retry|retrie|trie|seq|sequence|duplicate|dup|deliverie|delivery_count|` +
		`(event|webhook|hook|update|sync|seen|touch|write)s?_(count|seen|received|processed|total)|updated|modified|touched|synced|seen|` +
		`last_(event|webhook|hook|delivery|error|result|request|sync|source|writer|payload)|locked_(at|by|until)|lease|worker|pid|` +
		`duration|elapsed|latency|took|(trace|request|correlation)_id`)
	// namesAPath rightly depends on the order in which events came.
	namesAPath     = words(`prev|previous|old|prior|from|source|origin|via|created_by|first|initial|original|reason`)
	namesASerial   = words(`id|no|nr|number|position|index|ref|reference|code|key|serial|pin|slug|nonce|salt|secret|hash|uuid|ms|port|shard|bucket|variant`)
	namesARank     = words(`plan|tier|role|level|access|entitlement|stage|phase|product|package|membership`)
	namesAStatus   = words(`status|state|outcome|result`)
	namesAJobField = words(`attempt|retry_count|retrie|trie|run_at|run_after|available_at|next_attempt|locked|lease|reserved_at|` +
		`start_after|scheduled_at|queue|queue_name|claimed|visible_at|due|due_at`)
	namesAnError  = words(`error|exception|traceback|failure`)
	namesAnEnding = words(`deleted|removed|cancell?ed|revoked|ended|archived|uninstalled|tombstone|gone`)
	namesAnEnd    = words(`(processed|done|finished|completed|handled|sent)(_at|_on)?`)
)

// endsInATime tells price.created or paid_until from an amount.
func endsInATime(column string) bool {
	name := Snake(column)
	return isTimeWord(name[strings.LastIndex(name, "_")+1:])
}

var isTimeWord = oneOf(`at on created updated date time timestamp ts until since from start end expires expire expiry anchor`)

func oneOf(list string) func(text string) bool {
	return func(text string) bool {
		return len(text) < 24 && !strings.Contains(text, " ") && strings.Contains(" "+list+" ", " "+strings.ToLower(text)+" ")
	}
}

// What a value says.
var (
	saysDead    = oneOf(`dead failed failure error errored discarded dead_letter dead_lettered dead-letter poison exhausted`)
	saysPending = oneOf(`pending queued created new received retry retrying retryable active processing running available ` +
		`scheduled executing waiting todo doing claimed ready parked deferred`)
	saysRepeat  = oneOf(`duplicate dup duplicated replay replayed skipped ignored stale noop already_processed`)
	saysGranted = oneOf(`paid fulfilled active granted true pro premium shipped delivered`)
)
