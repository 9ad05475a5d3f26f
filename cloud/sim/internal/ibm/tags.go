package ibm

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

type tag struct {
	Name  string
	Shows time.Time
	// Hides is set on a tag that an update has replaced: it goes as its successor shows.
	Hides time.Time `json:",omitzero"`
}

func (t tag) marksOwner() bool { return strings.HasPrefix(t.Name, ownerTag) }

func (cl *cluster) shownTags(now time.Time) []string {
	return each(frame.Where(cl.Tags, func(t tag) bool {
		return frame.Passed(t.Shows, now) &&
			!frame.Passed(t.Hides, now)
	}), func(t tag) string { return t.Name })
}

func idInCRN(crn string) string {
	if fields := strings.Split(crn, ":"); len(fields) == 10 {
		return fields[7]
	}
	return ""
}

func (s *service) byCRN(c *frame.Call, crn string) *cluster {
	if cl := s.lookup(c.Tenant, "", idInCRN(crn), c.Now); cl != nil && cl.crn() == crn {
		return cl
	}
	return nil
}

type tagList struct {
	TotalCount int       `json:"total_count"`
	Offset     int       `json:"offset"`
	Limit      int       `json:"limit"`
	Items      []tagItem `json:"items"`
}

type tagItem struct {
	Name string `json:"name"`
}

const maxPage = 1000

func number(c *frame.Call, name string, fallback, least, most int) (int, error) {
	n, err := strconv.Atoi(cmp.Or(c.Query(name), strconv.Itoa(fallback)))
	if err != nil || n < least || n > most {
		return 0, invalid("The parameter %s must be a number from %d to %d.", name, least, most)
	}
	return n, nil
}

func checkTagType(c *frame.Call) error {
	if cmp.Or(c.Query("tag_type"), "user") != "user" {
		return invalid("Only user tags are supported.")
	}
	return nil
}

func (s *service) listTags(c *frame.Call) (frame.Reply, error) {
	offset, offsetErr := number(c, "offset", 0, 0, 1e6)
	limit, limitErr := number(c, "limit", 100, 1, maxPage)
	if err := cmp.Or(offsetErr, limitErr, checkTagType(c)); err != nil {
		return frame.Reply{}, err
	}
	if c.Query("attached_to") == "" {
		return frame.Reply{}, invalid("The parameter attached_to is required.")
	}
	var names []string
	if cl := s.byCRN(c, c.Query("attached_to")); cl != nil {
		names = cl.shownTags(c.Now)
	}
	slices.Sort(names)
	items, _ := frame.Page(each(names, func(name string) tagItem { return tagItem{name} }), offset, limit)
	return ok(tagList{len(names), offset, limit, items})
}

type tagRequest struct {
	Resources []struct {
		ID string `json:"resource_id"`
	}
	Names []string `json:"tag_names"`
}

type tagResult struct {
	ID      string `json:"resource_id"`
	IsError bool   `json:"is_error"`
	Message string `json:"message,omitempty"`
}

var tagName = regexp.MustCompile(`^[A-Za-z0-9:_ .-]{1,128}$`)

// changeTags answers 200 even when the change failed for a resource.
func (s *service) changeTags(change func(r *request, names []string)) handler {
	return func(c *frame.Call) (frame.Reply, error) {
		req, err := frame.Decode[tagRequest](c)
		if err := cmp.Or(err, checkTagType(c)); err != nil {
			return frame.Reply{}, err
		}
		if len(req.Resources) == 0 || len(req.Names) == 0 || len(frame.Where(req.Names, tagName.MatchString)) < len(req.Names) {
			return frame.Reply{}, invalid("The request needs resources and valid tag_names.")
		}
		names, action := each(req.Names, strings.ToLower), "update"
		if slices.ContainsFunc(names, func(name string) bool { return tag{Name: name}.marksOwner() }) {
			action = "mark"
		}
		var results []tagResult
		for _, resource := range req.Resources {
			cl := s.byCRN(c, resource.ID)
			if cl == nil || s.world.Fire(tagError, cl.Name) {
				results = append(results, tagResult{resource.ID, true, "The resource could not be found."})
				continue
			}
			r := &request{Call: c, cluster: cl}
			r.record(nil, frame.Event{Action: action})
			change(r, names)
			s.clusters.Put(cl.ID, cl)
			results = append(results, tagResult{ID: resource.ID})
		}
		return ok(map[string][]tagResult{"results": results})
	}
}

func (s *service) attachTags(r *request, names []string) {
	cl, shows := r.cluster, r.Now.Add(s.world.Scale(tagLag))
	cl.Tags = frame.Where(cl.Tags, func(t tag) bool { return !frame.Passed(t.Hides, r.Now) })
	for _, name := range names {
		key, _, hasValue := strings.Cut(name, ":")
		for i, t := range cl.Tags {
			if hasValue && r.Query("update") == "true" && t.Name != name && strings.HasPrefix(t.Name, key+":") {
				cl.Tags[i].Hides = cmp.Or(t.Hides, shows)
			}
		}
		if i := slices.IndexFunc(cl.Tags, func(t tag) bool { return t.Name == name }); i >= 0 {
			cl.Tags[i].Hides = time.Time{}
		} else {
			cl.Tags = append(cl.Tags, tag{Name: name, Shows: shows})
		}
	}
}

func detachTags(r *request, names []string) {
	r.cluster.Tags = frame.Where(r.cluster.Tags, func(t tag) bool { return !slices.Contains(names, t.Name) })
}

type searchRequest struct {
	Query  string
	Cursor string `json:"search_cursor"`
}

type searchResult struct {
	Items  []searchItem `json:"items"`
	Limit  int          `json:"limit"`
	Cursor string       `json:"search_cursor,omitempty"`
}

type searchItem struct {
	CRN  string   `json:"crn"`
	Tags []string `json:"tags"`
}

var crnTerm = regexp.MustCompile(`^crn:"([^"]+)"$`)

// search understands crn:"..." terms joined by OR. Its results end with an empty page.
func (s *service) search(c *frame.Call) (frame.Reply, error) {
	req, err := frame.Decode[searchRequest](c)
	limit, limitErr := number(c, "limit", 10, 1, maxPage)
	offset, cursorErr := strconv.Atoi(cmp.Or(req.Cursor, "0"))
	if cursorErr != nil {
		cursorErr = invalid("The search cursor is not valid.")
	}
	if err := cmp.Or(err, limitErr, cursorErr); err != nil {
		return frame.Reply{}, err
	}
	var found []searchItem
	for term := range strings.SplitSeq(req.Query, " OR ") {
		match := crnTerm.FindStringSubmatch(term)
		if match == nil {
			return frame.Reply{}, invalid("The query term %q is not supported.", term)
		}
		if cl := s.byCRN(c, match[1]); cl != nil {
			found = append(found, searchItem{cl.crn(), append([]string{}, cl.shownTags(c.Now)...)})
		}
	}
	result := searchResult{Limit: limit}
	if result.Items, _ = frame.Page(found, offset, limit); len(result.Items) > 0 {
		result.Cursor = strconv.Itoa(offset + len(result.Items))
	}
	return ok(result)
}
