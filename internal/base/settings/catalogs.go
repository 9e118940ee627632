package settings

import "strings"

// CatalogPrefix starts the keys that define a catalog: spark.sql.catalog.NAME, and spark.sql.catalog.NAME.PROPERTY.
const CatalogPrefix = "spark.sql.catalog."

// cutCatalogKey returns a catalog's name in lower case. The session's own catalog cannot be defined.
func cutCatalogKey(key string) (name, property string, ok bool) {
	rest, ok := strings.CutPrefix(key, CatalogPrefix)
	name, property, _ = strings.Cut(rest, ".")
	name = strings.ToLower(name)
	return name, property, ok && name != "" && name != "spark_catalog"
}

// IsCatalogKey reports whether a key defines a catalog.
func IsCatalogKey(key string) bool {
	_, _, ok := cutCatalogKey(key)
	return ok
}

// Catalogs returns the properties of each catalog that the settings define. Its class is the property without a name.
func (v Values) Catalogs() map[string]map[string]string {
	catalogs := map[string]map[string]string{}
	for key, text := range v.Given {
		name, property, ok := cutCatalogKey(key)
		if !ok {
			continue
		}
		if catalogs[name] == nil {
			catalogs[name] = map[string]string{}
		}
		catalogs[name][property] = strings.TrimSpace(text)
	}
	return catalogs
}
