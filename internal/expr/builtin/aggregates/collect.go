package aggregates

import (
	"math"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
)

var collectors = []kit.Entry{
	{
		Usage: "collect_list(expr)", Aliases: []string{"array_agg"}, Doc: "Returns an array of the values that are not null, in input order.",
		Params: kit.Params{kit.Any}, Display: kit.Named("collect_list"), Bind: bindCollector("collect_list", collectList),
	},
	{
		Usage: "collect_set(expr)", Doc: "Returns an array of the distinct values that are not null, in no particular order. Every NaN is distinct.",
		Params: kit.Params{kit.Hashable},
		Bind:   bindCollector("collect_set", collectSet),
	},
}

func bindCollector(name string, collect func(*reduction) error) kit.Bind {
	return func(_ expr.Binder, args []expr.Expr) (expr.Expr, error) {
		result := types.Array(args[0].Type())
		isSet := name == "collect_set" && !args[0].Type().IsFloating()
		return callOf(name, result, &expr.Aggregate{NewReducer: reducing(result, collect), IgnoresRepeats: isSet}, args...), nil
	}
}

func collectList(r *reduction) error {
	r.withoutNulls()
	return r.each(func(start, end int32) {
		r.out.Children[0].AppendRange(r.Columns[0], int(start), int(end))
		r.out.EndList()
	})
}

func collectSet(r *reduction) error {
	values := r.Columns[0]
	ids, count := r.number(values)
	if values.Type.IsFloating() {
		for row, value := range doubles(&r.arena, values) {
			if math.IsNaN(value) {
				ids[row], count = int32(count), count+1
			}
		}
	}
	// members has a row for each value in the group, and places has its position there.
	var members []int32
	copies, places := make([]int32, count), r.arena.Indices(count)
	return r.slide(func(row, change int32) {
		id := ids[row]
		switch copies[id] += change; {
		case copies[id] == 0:
			last := members[len(members)-1]
			members[places[id]], places[ids[last]] = last, places[id]
			members = members[:len(members)-1]
		case copies[id] == 1 && change > 0:
			places[id], members = int32(len(members)), append(members, row)
		}
	}, func() {
		r.out.Children[0].AppendRows(values, members)
		r.out.EndList()
	})
}
