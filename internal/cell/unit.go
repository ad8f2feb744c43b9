package cell

import (
	"bytes"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// commonUnits lists units, each with its other spellings. Any word can serve as a
// unit: these are recognized without other evidence, and known to differ from one another.
const commonUnits = `
ns µs=us ms s=sec=second min=minute h=hr=hour d=day week=wk month yr=year
nm µm=um=micron mm cm dm m=meter=metre km in=inch=inches ft=foot=feet yd mi=mile ha
ng µg=ug mg g=gram kg t=ton=tonne lb oz µL=µl=ul=uL mL=ml L=l=liter=litre gal cc
°C=C=degC=℃ °F=F=degF=℉ K °=deg=degree rad
Pa hPa kPa MPa GPa mbar bar psi ksi atm Torr mmHg N kN Nm lbf
J kJ MJ cal kcal eV keV MeV Wh kWh MWh mW W kW MW hp
mV V kV µA=uA mA A Ah mAh Ω=ohm kΩ S mS µS T Hz kHz MHz GHz rpm dB
mol mmol µmol M mM µM nM %=percent=pct ppm ppb ‰ wt% vol% cP mph mpg kph lux
$=USD €=EUR £=GBP CHF`

var canonicalUnits = sync.OnceValue(func() map[string]string {
	canonical := map[string]string{}
	for _, entry := range strings.Fields(commonUnits) {
		spellings := strings.Split(entry, "=")
		for _, spelling := range spellings {
			canonical[spelling] = spellings[0]
		}
	}
	return canonical
})

// lookalikes are the signs that keyboards offer for a degree and for micro.
var lookalikes = strings.NewReplacer("º", "°", "˚", "°", "μ", "µ", " ", "", "\u00a0", "")

// CanonicalUnit returns one spelling for all those of a unit, and whether it is a common one.
func CanonicalUnit(unit string) (canonical string, common bool) {
	unit = lookalikes.Replace(unit)
	if canonical, ok := canonicalUnits()[unit]; ok {
		return canonical, true
	}
	if len(unit) > 2 {
		unit = strings.TrimSuffix(strings.TrimSuffix(unit, "."), "s")
	}
	if canonical, ok := canonicalUnits()[unit]; ok {
		return canonical, true
	}
	if canonical, ok := canonicalUnits()[strings.ToLower(unit)]; ok && len(unit) > 2 {
		return canonical, true
	}
	return unit, isCompound(unit)
}

// isCompound reports whether a unit is made of common ones, as kg/m³ and 1/s are.
func isCompound(unit string) bool {
	parts := strings.FieldsFunc(unit, func(r rune) bool { return strings.ContainsRune("/·*.^-⁻¹²³123()", r) })
	for _, part := range parts {
		if _, ok := canonicalUnits()[part]; !ok {
			return false
		}
	}
	return len(parts) > 0
}

// SameUnit reports whether two spellings are of one unit.
func SameUnit(a, b string) bool {
	if a == b {
		return true
	}
	a, _ = CanonicalUnit(a)
	b, _ = CanonicalUnit(b)
	return a == b
}

var secondsPerUnit = map[string]float64{
	"ns": 1e-9, "µs": 1e-6, "ms": 1e-3, "s": 1, "min": 60, "h": 3600, "d": secondsPerDay, "week": 7 * secondsPerDay,
}

// SecondsPer returns the length of a unit of time.
func SecondsPer(unit string) (seconds float64, ok bool) {
	unit, _ = CanonicalUnit(unit)
	seconds, ok = secondsPerUnit[unit]
	return seconds, ok
}

// CutUnit splits a cell such as "50.7 °C" or "12kg/m3" into its number and a
// word or two that could be a unit. The unit is empty if the cell has another form.
func CutUnit(text []byte) (number, unit []byte) {
	const longest = 16
	for at := 0; at < len(text); {
		r, size := utf8.DecodeRune(text[at:])
		if !startsUnit(r) || isExponent(text, at) {
			at += size
			continue
		}
		number, unit = bytes.TrimSpace(text[:at]), text[at:]
		gap := text[len(number):at]
		if at == 0 || utf8.RuneCount(gap) > 1 || len(unit) > longest || bytes.Count(unit, []byte(" ")) > 1 {
			break
		}
		if bytes.ContainsAny(text[len(number):], "\t\n;,|") || Classify(number).Type != Number {
			break
		}
		return number, unit
	}
	return text, nil
}

func startsUnit(r rune) bool {
	return unicode.IsLetter(r) || strings.ContainsRune("°˚℃℉‰%/\"″", r)
}

func isExponent(text []byte, at int) bool {
	return at > 0 && text[at]|0x20 == 'e' && CountDigits(bytes.TrimLeft(text[at+1:], "+-−")) > 0
}

// TrimUnit removes a unit, in any of its spellings, from the end of a number.
func TrimUnit(text []byte, unit string) []byte {
	if unit == "" {
		return text
	}
	if number, found := CutUnit(text); found != nil && SameUnit(string(found), unit) {
		return number
	}
	return text
}
