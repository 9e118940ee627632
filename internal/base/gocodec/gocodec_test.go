package gocodec

import (
	"errors"
	"math/big"
	"net/netip"
	"reflect"
	"strings"
	"testing"
	"time"
	"unsafe"

	"github.com/samber/lo"
)

type tree struct {
	label    string
	children []*tree
}

type everything struct {
	time.Time
	small   int8
	large   uint64
	ratio   float32
	wave    complex128
	isSet   bool
	none    []int
	empty   []int
	bytes   []byte
	pair    [2]string
	counts  map[[2]int]*float64
	root    *tree
	address netip.Addr
	huge    *big.Int
}

func TestValuesComeBackAndCutBytesAreRefused(t *testing.T) {
	want := everything{
		Time: time.Unix(5, 6).UTC(), small: -3, large: 1 << 63, ratio: 0.5, wave: 2i, isSet: true, empty: []int{},
		bytes: []byte{0, 255},
		pair:  [2]string{"é", "\xff"}, counts: map[[2]int]*float64{{1, 2}: new(1.5), {}: nil},
		root: &tree{"a", []*tree{nil, {label: "b"}}}, address: netip.MustParseAddr("192.0.2.1"), huge: big.NewInt(-7),
	}
	codec := lo.Must(Of(reflect.TypeOf(want)))
	stored := lo.Must(codec.Append(nil, unsafe.Pointer(&want)))
	var got everything
	if rest, err := codec.Load(stored, unsafe.Pointer(&got)); err != nil || len(rest) > 0 || !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v, %v and %d more bytes", got, err, len(rest))
	}
	for cut := range stored {
		if _, err := codec.Load(stored[:cut], unsafe.Pointer(new(everything))); !errors.Is(err, ErrDamaged) {
			t.Errorf("the first %d bytes gave %v", cut, err)
		}
	}
}

func TestWhatCannotBeStoredIsRefused(t *testing.T) {
	for _, kind := range []reflect.Type{
		reflect.TypeFor[[]func()](), reflect.TypeFor[*chan int](), reflect.TypeFor[struct{ e error }](),
	} {
		if _, err := Of(kind); err == nil {
			t.Errorf("%s was accepted", kind)
		}
	}
	ring := new(tree)
	ring.children = []*tree{ring}
	_, err := lo.Must(Of(reflect.TypeFor[tree]())).Append(nil, unsafe.Pointer(ring))
	if err == nil || !strings.Contains(err.Error(), "itself") {
		t.Errorf("a ring gave %v", err)
	}
}
