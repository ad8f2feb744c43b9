package spec

import (
	"reflect"

	"gonum.org/v1/gonum/mat"
)

// Clone returns a spec that shares no memory with s.
func (s Spec) Clone() Spec {
	unshare(reflect.ValueOf(&s).Elem())
	if s.Noise.Covariance != nil {
		s.Noise.Covariance = mat.DenseCopyOf(s.Noise.Covariance)
	}
	return s
}

// Clone returns a kernel that shares no memory with k.
func (k Kernel) Clone() Kernel {
	unshare(reflect.ValueOf(&k).Elem())
	return k
}

// unshare replaces each pointer, slice and map within v by a copy. Interfaces hold
// settings, which are immutable, and are left as they are.
func unshare(v reflect.Value) {
	copied := func(from reflect.Value) reflect.Value {
		to := reflect.New(from.Type()).Elem()
		to.Set(from)
		unshare(to)
		return to
	}
	switch kind := v.Kind(); {
	case kind == reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() {
				unshare(value)
			}
		}
	case kind == reflect.Pointer && !v.IsNil():
		v.Set(copied(v.Elem()).Addr())
	case kind == reflect.Slice && !v.IsNil():
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		for i := range v.Len() {
			unshare(v.Index(i))
		}
	case kind == reflect.Map && !v.IsNil():
		own := reflect.MakeMapWithSize(v.Type(), v.Len())
		for key, value := range v.Seq2() {
			own.SetMapIndex(key, copied(value))
		}
		v.Set(own)
	}
}
