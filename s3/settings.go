package s3

import (
	"maps"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/store/objects"
	"github.com/iskra-data/iskra/sparkerr"
)

const (
	// hadoopPrefix marks a Hadoop setting among Spark's. The same setting without it comes first.
	hadoopPrefix = "spark.hadoop."
	// s3aPrefix starts the settings of Hadoop's connector. The lists below have their names without it.
	s3aPrefix = "fs.s3a."
	// settingPrefix is how Spark's users most often spell them.
	settingPrefix = hadoopPrefix + s3aPrefix
)

// applied has the settings that a client follows.
var applied = strings.Fields(`access.key secret.key session.token aws.credentials.provider
	endpoint endpoint.region endpoint.fips cross.region.access.enabled path.style.access connection.ssl.enabled`)

// fixed has the settings that are accepted only with a value that says what a client does anyway.
var fixed = map[string][]string{
	"impl":                            {"org.apache.hadoop.fs.s3a.S3AFileSystem"},
	"signing-algorithm":               {"AWS4SignerType", "AWSS3V4SignerType"},
	"s3.signing-algorithm":            {"AWS4SignerType", "AWSS3V4SignerType"},
	"create.storage.class":            {"standard"},
	"committer.staging.conflict-mode": {"append"},
	"access.grants.enabled":           {"false"},
	"accesspoint.required":            {"false"},
	"checksum.validation":             {"false"},
	"http.signer.enabled":             {"false"},
	"proxy.ssl.enabled":               {"false"},
	"requester.pays.enabled":          {"false"},
}

// refused starts the names that would change where data goes, who writes it, or how it is protected.
// A name on no list is refused too; this one tells such names from those of a bucket with a longer name.
var refused = strings.Fields(`access. accesspoint. acl. assumed. auth. aws. client. create. custom. delegation.
	encryption. fs. http. object. proxy. s3. security. server-side-encryption sts.`)

// tuning starts the names that only tune Hadoop's connector.
var tuning = strings.Fields(`analytics. attempts. audit. authoritative. block. bucket.probe buffer. bulk. change.
	checksum.generation classloader. committer. connection. create.conditional. create.performance directory.
	downgrade. etag. executor. experimental. fast. impl.disable.cache input. list. max. metadatastore.
	multiobjectdelete. multipart. optimized. paging. performance. prefetch. readahead. request.md5. retry.
	s3guard. select. socket. ssl.channel. threads. user.agent. vectored.`)

// otherTuning is tuning for the connectors of Hadoop 2 and EMR, whose settings start with fs.s3.
var otherTuning = strings.Fields(`impl block. buffer. consistent maxConnections maxRetries multipart. sleepTime`)

func isKnown(name string) bool {
	return slices.Contains(applied, name) || fixed[name] != nil ||
		objects.StartsWithAny(name, refused) || objects.StartsWithAny(name, tuning)
}

// ofLongerBucket reports whether what follows "bucket.logs." is for another bucket, as "eu.endpoint" is for logs.eu.
func ofLongerBucket(name string) bool {
	if isKnown(name) {
		return false
	}
	_, rest, dotted := strings.Cut(name, ".")
	return dotted && (isKnown(rest) || ofLongerBucket(rest))
}

// bucketSettings returns the applied settings that hold for a bucket, by name. It refuses any that would be ignored.
func bucketSettings(settings map[string]string, scheme, bucket string) (map[string]string, error) {
	// keys has the key that decides each name. Later prefixes win: as in Hadoop, a bucket's own settings come first.
	keys, own := map[string]string{}, "bucket."+bucket+"."
	for _, prefix := range []string{settingPrefix, s3aPrefix, settingPrefix + own, s3aPrefix + own} {
		for key := range settings {
			name, ok := strings.CutPrefix(key, prefix)
			if ok && !strings.HasPrefix(name, "bucket.") && (!strings.HasSuffix(prefix, own) || !ofLongerBucket(name)) {
				keys[name] = key
			}
		}
	}
	values := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(keys)) {
		key := keys[name]
		value := strings.TrimSpace(settings[key])
		switch choices := fixed[name]; {
		case value == "":
		case slices.Contains(applied, name) && strings.Contains(value, "${"):
			return nil, sparkerr.Unsupported("Hadoop's ${…} variables in the setting %s", key)
		case slices.Contains(applied, name):
			values[name] = value
		case choices != nil && !slices.ContainsFunc(choices, func(c string) bool { return strings.EqualFold(c, value) }):
			return nil, sparkerr.Unsupported("any value but %s for the setting %s", strings.Join(choices, " or "), key)
		case choices == nil && !objects.StartsWithAny(name, tuning):
			return nil, sparkerr.Unsupported("the setting %s", key)
		}
	}
	return values, checkOtherSettings(settings, scheme)
}

// checkOtherSettings refuses what would configure a bucket from outside fs.s3a.
func checkOtherSettings(settings map[string]string, scheme string) error {
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		plain := strings.TrimPrefix(key, hadoopPrefix)
		name, ofOtherConnector := strings.CutPrefix(plain, "fs.s3.")
		switch {
		case strings.TrimSpace(settings[key]) == "":
		case plain == "hadoop.security.credential.provider.path":
			return sparkerr.Unsupported("the setting %s", key)
		case ofOtherConnector && scheme == "s3" && !objects.StartsWithAny(name, otherTuning):
			return sparkerr.Unsupported("the setting %s; those that start with %s also hold for s3://", key, s3aPrefix)
		}
	}
	return nil
}
