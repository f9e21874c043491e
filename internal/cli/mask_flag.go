package cli

import (
	"errors"
	"fmt"
	"maps"
	"strings"

	"source-sqs/internal/fieldname"
	"source-sqs/spec"
)

// A maskFlag collects the values of --mask.
type maskFlag spec.Mask

func (*maskFlag) String() string { return "" }
func (*maskFlag) Type() string   { return "stringArray" }

func (f *maskFlag) Set(value string) error {
	end := strings.LastIndexByte(value, '=')
	name, action := strings.TrimSpace(value[:max(end, 0)]), spec.MaskAction(strings.ToLower(strings.TrimSpace(value[end+1:])))
	// A list or a path would be taken as one name, and so would silently mask nothing.
	switch earlier := actionFor(spec.Mask(*f), name); {
	case name == "" || name == fieldname.ExactMark || action != spec.MaskDrop && action != spec.MaskHash:
		return errors.New("it must be NAME=drop or NAME=hash")
	case strings.ContainsAny(name, ",="):
		return errors.New("it takes one name: repeat the flag for each field")
	case spec.IsMaskPath(name):
		return errors.New(`it takes a field's name, which matches at any depth, and not a path: write \. for a dot that is part of the name`)
	case earlier != "" && earlier != action:
		return fmt.Errorf("%s cannot be both dropped and hashed", name)
	case *f == nil:
		*f = maskFlag{}
	}
	addName(spec.Mask(*f), name, action)
	return nil
}

// addName leaves a mask with one form of a name. The form without ? matches more, so it wins.
func addName(mask spec.Mask, name string, action spec.MaskAction) {
	for other := range mask {
		if strings.EqualFold(other, name) || strings.EqualFold(other+fieldname.ExactMark, name) {
			return
		} else if strings.EqualFold(other, name+fieldname.ExactMark) {
			delete(mask, other)
		}
	}
	mask[name] = action
}

// actionFor returns what a mask already does with the field that a masked name stands for.
func actionFor(mask spec.Mask, name string) spec.MaskAction {
	return mask.Action(strings.TrimSuffix(spec.MaskedField(name), fieldname.ExactMark))
}

// addTo returns a configured mask with the flag's names as well. It changes the action of none.
func (f *maskFlag) addTo(configured spec.Mask) (spec.Mask, error) {
	if len(*f) == 0 {
		return configured, nil
	}
	mask := spec.Mask{}
	maps.Copy(mask, configured)
	for name, action := range *f {
		switch earlier := actionFor(configured, name); earlier {
		case "", action:
			addName(mask, name, action)
		default:
			return nil, usagef("--mask %s=%s would replace the %s that the --config file has for that field: change it in the file, or leave out the flag", name, action, earlier)
		}
	}
	return mask, nil
}

func (f *maskFlag) checkKey(key spec.Secret) error {
	for name, action := range *f {
		if action == spec.MaskHash && key == "" {
			return usagef("--mask %[1]s=hash needs a secret key: pass a --config file that has a line such as maskKey: ${MASK_KEY}, or use --mask %[1]s=drop", name)
		}
	}
	return nil
}
