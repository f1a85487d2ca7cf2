package record

// Counts says what became of the events of an import.
type Counts struct {
	Added      int64 `json:"added"`
	Duplicates int64 `json:"duplicates"`

	// These five make up Added.
	Allowed      int64 `json:"allowed"`
	Denied       int64 `json:"denied"`
	Anomalies    int64 `json:"anomalies"`
	PolicyEvents int64 `json:"policy_events"`
	Other        int64 `json:"other"`
}

// Add counts r as added.
func (c *Counts) Add(r *Record) {
	c.Added++
	switch {
	case r.Kind == Action && r.Outcome == Allowed:
		c.Allowed++
	case r.Kind == Action:
		c.Denied++
	case r.Kind == Anomaly:
		c.Anomalies++
	case r.Kind == Policy:
		c.PolicyEvents++
	default:
		c.Other++
	}
}

// MaxShown is how many problems are listed, and how many records in a preview. All are counted.
const MaxShown = 1000

// Rejects is what an import could not read.
type Rejects struct {
	Rejected int64     `json:"rejected"`
	Problems []Problem `json:"problems"`
}

// Problem is a line, or the rest of a file, that could not be read.
type Problem struct {
	File  string `json:"file"`
	Line  int    `json:"line,omitzero"`
	Error string `json:"error"` // begins with the place
}

func (r *Rejects) add(p Problem) {
	r.Rejected++
	if len(r.Problems) < MaxShown {
		r.Problems = append(r.Problems, p)
	}
}

// Summary is the outcome of an import or a preview.
type Summary struct {
	Counts
	Rejects
	Records []Record `json:"records,omitempty"` // in a preview: the first that would be added, without their lines
}

// Preview counts r as an import would. Seen is the tally of the records that were previewed before it.
func (s *Summary) Preview(r Record, seen Tally) error {
	times, err := seen.Count(r.key())
	if err != nil {
		return err
	}
	if times > 1 {
		s.Duplicates++
		return nil
	}
	s.Add(&r)
	if len(s.Records) < MaxShown {
		r.Line = ""
		s.Records = append(s.Records, r)
	}
	return nil
}
