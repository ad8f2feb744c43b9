package nearby

import "github.com/kernfit/kernfit/kernel"

// item is a node or a point, with its key.
type item struct {
	key float64
	id  int32
}

// heap has its largest key first.
type heap []item

func (h *heap) push(it item) {
	s := append(*h, it)
	i := len(s) - 1
	for ; i > 0 && s[(i-1)/2].key < it.key; i = (i - 1) / 2 {
		s[i] = s[(i-1)/2]
	}
	s[i], *h = it, s
}

// replace puts an item in place of the first.
func (h heap) replace(it item) {
	i := 0
	for child := 1; child < len(h); child = 2*i + 1 {
		if child+1 < len(h) && h[child+1].key > h[child].key {
			child++
		}
		if h[child].key <= it.key {
			break
		}
		h[i], i = h[child], child
	}
	h[i] = it
}

func (h *heap) pop() item {
	s := *h
	first, last := s[0], s[len(s)-1]
	if *h = s[:len(s)-1]; len(s) > 1 {
		h.replace(last)
	}
	return first
}

// Searcher holds the working memory of one goroutine's searches.
type Searcher struct {
	tree         *Tree
	x, distances []float64
	open, best   heap
}

// Searcher returns a new one.
func (t *Tree) Searcher() *Searcher {
	return &Searcher{tree: t, x: make([]float64, len(t.axes)), distances: make([]float64, leafSize)}
}

// Nearest appends the k points nearest to point i of a list, among those with an
// index below before. It looks at the nearest leaves first, and stops after a
// fixed number of candidates for each neighbor. That is exact in a few dimensions,
// and in many keeps the cost from growing with the number of points.
func (s *Searcher) Nearest(dst []int, points kernel.Points, i, k, before int) []int {
	t := s.tree
	for d, axis := range t.metric {
		s.x[d] = points.At(i, axis.Column)
	}
	s.open, s.best = append(s.open[:0], item{0, 1}), s.best[:0]
	for budget := 2000 + 100*k; len(s.open) > 0 && budget > 0 && k > 0; {
		next := s.open.pop()
		if len(s.best) == k && -next.key >= s.best[0].key {
			break
		}
		if node := int(next.id); node < 1<<t.depth {
			for child := 2 * node; child < 2*node+2; child++ {
				if int(t.earliest[child]) < before {
					s.open.push(item{-t.gap(child, s.x), int32(child)})
				}
			}
			continue
		}
		distances, from := t.scan(s.distances, int(next.id), s.x)
		for j, id := range t.index[from:][:len(distances)] {
			if int(id) >= before {
				continue
			}
			if budget--; len(s.best) < k {
				s.best.push(item{distances[j], id})
			} else if distances[j] < s.best[0].key {
				s.best.replace(item{distances[j], id})
			}
		}
		budget -= 8
	}
	for _, it := range s.best {
		dst = append(dst, int(it.id))
	}
	return dst
}
