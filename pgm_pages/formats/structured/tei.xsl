<?xml version="1.0" encoding="UTF-8"?>
<!-- Flattens a TEI text into what was printed, with the marks that tei.py reads:
     U+FDD0 ends a line, and U+FDD2 a line that ends inside a word.
     An event stands between two U+FDD1: its kind, then its fields, each after a U+FDD3. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
                xmlns:tei="http://www.tei-c.org/ns/1.0" xmlns:xi="http://www.w3.org/2001/XInclude">
  <xsl:variable name="has_breaks" select="boolean(/descendant::tei:pb[1])"/>

  <xsl:template match="/"><text><xsl:apply-templates/></text></xsl:template>

  <!-- What editors have added. -->
  <xsl:template match="tei:desc | tei:facsimile | tei:figDesc | tei:index | tei:interp | tei:rdg
                       | tei:standOff | tei:teiHeader"/>
  <xsl:template match="tei:choice">
    <xsl:variable name="printed" select="*[not(self::tei:corr | self::tei:reg | self::tei:expan)]"/>
    <xsl:apply-templates select="($printed | *[not($printed)])[1]"/>
  </xsl:template>
  <xsl:template match="tei:gap">
    <xsl:if test="starts-with(@reason, 'duplicate')">&#xFDD1;duplicate&#xFDD1;</xsl:if>
  </xsl:template>
  <xsl:template match="xi:include">&#xFDD1;include&#xFDD3;<xsl:value-of select="@href"/>&#xFDD1;</xsl:template>

  <!-- Pages. A sourceDoc counts only in place of a text, and a milestone in place of any pb. -->
  <xsl:template name="page" match="tei:pb">
    <xsl:value-of select="concat('&#xFDD1;page&#xFDD3;', @n, '&#xFDD3;', @xml:id, '&#xFDD3;', @facs,
        '&#xFDD3;', @ed, @edRef, '&#xFDD3;', @sameAs, @copyOf, '&#xFDD3;', @break, '&#xFDD1;')"/>
  </xsl:template>
  <xsl:template match="tei:milestone">
    <xsl:if test="@unit = 'page' and not($has_breaks)"><xsl:call-template name="page"/></xsl:if>
  </xsl:template>
  <xsl:template match="tei:sourceDoc">
    <xsl:if test="not(../tei:text[normalize-space()])"><xsl:apply-templates/></xsl:if>
  </xsl:template>
  <xsl:template match="tei:text[../tei:sourceDoc][not(normalize-space())]"/>
  <xsl:template match="tei:sourceDoc/tei:surface | tei:surfaceGrp/tei:surface">
    <xsl:if test="not(.//tei:pb)"><xsl:call-template name="page"/></xsl:if>
    <xsl:apply-templates/>
  </xsl:template>

  <!-- Divisions, their headings, quoted texts, and notes that are printed apart. -->
  <xsl:template match="tei:front | tei:body | tei:back | tei:titlePage | tei:div | tei:div0
                       | tei:div1 | tei:div2 | tei:div3 | tei:div4 | tei:div5 | tei:div6 | tei:div7">
    <xsl:value-of select="concat('&#xFDD1;division&#xFDD3;', local-name(), '&#xFDD3;', @type)"/>
    <xsl:text>&#xFDD1;</xsl:text>
    <xsl:apply-templates/>
    <xsl:text>&#xFDD1;/division&#xFDD1;</xsl:text>
  </xsl:template>
  <xsl:template match="tei:head[starts-with(local-name(..), 'div')]">
    <xsl:text>&#xFDD1;head&#xFDD1;</xsl:text>
    <xsl:apply-templates/>
    <xsl:text>&#xFDD1;/head&#xFDD1;</xsl:text>
  </xsl:template>
  <xsl:template match="tei:floatingText">&#xFDD1;quote&#xFDD1;<xsl:apply-templates/>&#xFDD1;/quote&#xFDD1;</xsl:template>
  <xsl:template match="tei:note[not(@place = 'inline' or @place = 'end')]">
    <xsl:text>&#xFDD1;note&#xFDD1;</xsl:text>
    <xsl:apply-templates/>
    <xsl:text>&#xFDD1;/note&#xFDD1;</xsl:text>
  </xsl:template>

  <!-- Lines. -->
  <xsl:template match="tei:lb | tei:cb">
    <xsl:choose>
      <xsl:when test="@break = 'no'">&#xFDD2;</xsl:when>
      <xsl:otherwise>&#xFDD0;&#xFDD0;</xsl:otherwise>
    </xsl:choose>
  </xsl:template>
  <xsl:template match="tei:ab | tei:addrLine | tei:argument | tei:byline | tei:castItem | tei:closer
                       | tei:dateline | tei:docAuthor | tei:docEdition | tei:docImprint | tei:entry
                       | tei:epigraph | tei:figure | tei:fw | tei:head | tei:item | tei:l | tei:line
                       | tei:listBibl/tei:bibl | tei:p | tei:row | tei:salute | tei:signed
                       | tei:speaker | tei:titlePart | tei:trailer | tei:zone">
    <xsl:text>&#xFDD0;</xsl:text>
    <xsl:apply-templates/>
    <xsl:text>&#xFDD0;</xsl:text>
  </xsl:template>

  <!-- Whole words, which editors often leave no space after when another element follows. -->
  <xsl:template match="tei:author | tei:bibl | tei:biblScope | tei:cell | tei:cit | tei:date | tei:def
                       | tei:docDate | tei:editor | tei:forename | tei:form | tei:gloss | tei:label
                       | tei:name | tei:orgName | tei:persName | tei:placeName | tei:publisher
                       | tei:pubPlace | tei:q | tei:quote | tei:role | tei:roleDesc | tei:roleName
                       | tei:s | tei:stage | tei:surname | tei:term | tei:title | tei:w">
    <xsl:apply-templates/>
    <xsl:if test="following-sibling::node()[1]/self::*[not(self::tei:pc | self::tei:c | self::tei:note)]">
      <xsl:text> </xsl:text>
    </xsl:if>
  </xsl:template>
</xsl:stylesheet>
